"""Writes a classifier and a score, which stand in for models of your own. Both judge the light."""

from pathlib import Path

import onnx

LIGHT = """
<ir_version: 8, opset_import: ["" : 17]>
light (float[N, 3, 64, 64] picture) => (float[N, 2] logits)
<float[3, 2] weights = {-10, 10, -10, 10, -10, 10}, float[2] bias = {12, -12}>
{
    colour = ReduceMean <axes = [2, 3], keepdims = 0> (picture)
    logits = Gemm (colour, weights, bias)
}
"""

BRIGHTNESS = """
<ir_version: 8, opset_import: ["" : 17]>
brightness (float[N, 3, 64, 64] picture) => (float[N] mean)
{
    mean = ReduceMean <axes = [1, 2, 3], keepdims = 0> (picture)
}
"""

if __name__ == "__main__":
    for file, model in [("light.onnx", LIGHT), ("brightness.onnx", BRIGHTNESS)]:
        onnx.save(onnx.parser.parse_model(model), Path(__file__).with_name(file))
