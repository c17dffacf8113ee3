//! Runs converted graphs in OpenVINO, which multiplies in BF16 where the CPU can.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;
use std::{fs, thread};

use openvino::{CompiledModel, Core, DeviceType, InferRequest, Node, PartialShape, RwPropertyKey};

use super::tensor::{Element, Port, Tensor, Values};
use super::{Backend, Loaded, Session, cores, lock};
use crate::convert::Result as Fallible;

/// That of the release in environment.yml, whose package has no name without the version.
const LIBRARY: &str =
    if cfg!(target_os = "macos") { "libopenvino_c.2640.dylib" } else { "libopenvino_c.so.2640" };

const THREAD_NAME: &str = "openvino";

/// The bindings offer no wait without a limit.
const LONGEST_RUN_MS: i64 = 3_600_000;

#[derive(Clone, Copy)]
pub(crate) struct OpenVino(&'static Mutex<Core>);

struct Graph {
    core: OpenVino,
    model: Mutex<openvino::Model>,
    inputs: Vec<Port>,
    outputs: Vec<Port>,
    /// By the input's shape. With a free shape, a convolution takes a fifth longer.
    compiled: Loaded<Vec<usize>, Mutex<Compiled>>,
}

struct Compiled {
    idle: Vec<InferRequest>,
    model: CompiledModel,
}

impl OpenVino {
    /// Every such CPU also has VNNI, for integers.
    pub fn has_bf16() -> bool {
        #[cfg(target_arch = "x86_64")]
        return is_x86_feature_detected!("avx512bf16");
        #[cfg(not(target_arch = "x86_64"))]
        false
    }

    pub fn start() -> Result<Self, String> {
        static CORE: OnceLock<Result<Mutex<Core>, String>> = OnceLock::new();
        let core = CORE.get_or_init(|| new_core().map(Mutex::new).map_err(|error| error.to_string()));
        let openvino = Self(core.as_ref()?);
        openvino.probe().map(|()| openvino)
    }
}

fn new_core() -> Fallible<Core> {
    let library = std::env::var_os("OPENVINO_DYLIB_PATH").filter(|path| !path.is_empty());
    openvino_sys::library::load_from(library.unwrap_or_else(|| LIBRARY.into()))?;
    let (mut core, cores) = (Core::new()?, cores().to_string());
    // A stream of one thread for each core: the streams share a model's weights, and no run is split.
    let properties = [
        (RwPropertyKey::NumStreams, cores.as_str()),
        (RwPropertyKey::InferenceNumThreads, &cores),
        (RwPropertyKey::HintEnableHyperThreading, "YES"),
        (RwPropertyKey::HintEnableCpuPinning, "NO"),
        (RwPropertyKey::HintInferencePrecision, if OpenVino::has_bf16() { "bf16" } else { "f32" }),
    ];
    core.set_properties(&DeviceType::CPU, properties)?;
    Ok(core)
}

impl Backend for OpenVino {
    fn open(&self, graph: &[u8]) -> Result<Box<dyn Session>, String> {
        let open = || -> Fallible<_> {
            let model = lock(self.0).read_model_from_buffer(graph, None)?;
            let inputs = vec![port(&model.get_input_by_index(0)?)?];
            let outputs = (0..model.get_outputs_len()?).map(|index| port(&model.get_output_by_index(index)?));
            let outputs = outputs.collect::<Fallible<_>>()?;
            Ok(Graph { core: *self, model: Mutex::new(model), inputs, outputs, compiled: Loaded::new() })
        };
        Ok(Box::new(open().map_err(|error| error.to_string())?))
    }
}

impl Session for Graph {
    fn inputs(&self) -> &[Port] {
        &self.inputs
    }

    fn outputs(&self) -> &[Port] {
        &self.outputs
    }

    fn run(&self, inputs: &[(&str, &Tensor)], outputs: &[&str]) -> Result<Vec<Tensor<'static>>, String> {
        let [(_, Tensor { shape, values: Values::Float32(values) })] = inputs else {
            return Err("a converted graph takes one tensor of floats".into());
        };
        self.run_floats(shape, values, outputs).map_err(|error| error.to_string())
    }
}

impl Graph {
    fn run_floats(
        &self,
        shape: &[usize],
        values: &[f32],
        outputs: &[&str],
    ) -> Fallible<Vec<Tensor<'static>>> {
        let compiled = self.compiled_for(shape)?;
        let mut request = {
            let mut compiled = lock(&compiled);
            compiled.idle.pop().map_or_else(|| compiled.model.create_infer_request(), Ok)?
        };
        request.get_input_tensor()?.get_data_mut()?.copy_from_slice(values);
        // `infer` would tie each calling thread to one stream, and wait for that while others are free.
        request.infer_async()?;
        request.wait(LONGEST_RUN_MS)?;
        let copy = |name: &&str| {
            let output = request.get_tensor(name)?;
            let shape = output.get_shape()?.get_dimensions().iter().map(|&length| length as usize).collect();
            Ok(Tensor { shape, values: Values::Float32(output.get_data()?.to_vec().into()) })
        };
        let results = outputs.iter().map(copy).collect();
        lock(&compiled).idle.push(request);
        results
    }

    fn compiled_for(&self, shape: &[usize]) -> Fallible<Arc<Mutex<Compiled>>> {
        self.compiled.get(shape.to_vec(), || {
            let (mut model, lengths) = (lock(&self.model), Vec::from_iter(shape.iter().map(|&it| it as i64)));
            model.reshape_single_input(&PartialShape::new_static(lengths.len() as i64, &lengths)?)?;
            let (model, named) = (&*model, thread::Builder::new().name(THREAD_NAME.into()));
            // On Linux, the streams' threads take the name of the one that starts them.
            let compile = || lock(self.core.0).compile_model(model, DeviceType::CPU);
            let compiled = thread::scope(|scope| named.spawn_scoped(scope, compile).map(|it| it.join()))?;
            Ok(Mutex::new(Compiled { idle: Vec::new(), model: compiled.map_err(|_| "compiling panicked")?? }))
        })
    }
}

/// The CPU time that OpenVINO's own threads have taken so far. Zero except on Linux.
pub fn openvino_cpu_time() -> Duration {
    let time_of = |task: fs::DirEntry| {
        let read = |name| fs::read_to_string(task.path().join(name)).ok();
        let times = read("comm").filter(|name| name.trim() == THREAD_NAME).and_then(|_| read("schedstat"))?;
        times.split(' ').next()?.parse().ok().map(Duration::from_nanos)
    };
    fs::read_dir("/proc/self/task").into_iter().flatten().flatten().filter_map(time_of).sum()
}

fn port(node: &Node) -> Fallible<Port> {
    let shape = node.get_partial_shape()?;
    let lengths = shape.get_dimensions().iter().map(|it| (!it.is_dynamic()).then(|| it.get_min() as usize));
    Ok(Port { name: node.get_name()?, element: Some(Element::Float32), shape: lengths.collect() })
}
