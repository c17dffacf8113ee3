//! Choosing a runtime, and OpenVINO against ONNX Runtime. It multiplies in BF16 only where the CPU can.

use std::thread;

use mekiki_domain::findings::similarity;

use super::*;
use crate::pixels::{distance, resized};
use crate::runtime::size;

static OPENVINO: LazyLock<Engine> = LazyLock::new(|| Engine::new(folders(), Device::OpenVino).unwrap());

fn chosen(device: &str) -> Result<Device, VisionError> {
    Engine::new(folders(), device.parse().unwrap()).map(|engine| engine.device())
}

#[test]
fn openvino_finds_the_same_people() {
    let Defaults { fast_faces, movenet, .. } = standard();
    for (name, size) in [("astronaut", size(640, 640)), ("grace-hopper", size(600, 800))] {
        let [(face, embedding, pose), (other_face, other_embedding, other_pose)] =
            [&ENGINE, &OPENVINO].map(|engine| {
                let frame = photo(resized(&sample(name), size).into_owned());
                let [(face, embedding)] = engine.faces(fast_faces, &frame).unwrap().try_into().unwrap();
                let [pose] = engine.pose(movenet, &frame, &[]).unwrap().poses.try_into().unwrap();
                (face, embedding, pose)
            });
        let seen = pose.keypoints.iter().zip(&other_pose.keypoints).filter(|([.., score], _)| *score > 0.5);
        let moves =
            Vec::from_iter(seen.map(|(a, b)| distance([a[0], a[1]], [b[0], b[1]]) / pose.rect.long_side()));
        let overlaps = [face.rect.overlap(other_face.rect), pose.rect.overlap(other_pose.rect)];
        let scores = [face.score - other_face.score, pose.score - other_pose.score];
        let cosine = similarity(&embedding, &other_embedding);
        let figures = format!("{name}: {overlaps:?} {scores:?} {cosine} {moves:?}");
        assert!(overlaps.iter().all(|&it| it > 0.95) && scores.iter().all(|it| it.abs() < 0.02), "{figures}");
        assert!(
            cosine > 0.99 && moves.len() >= 5 && moves.iter().sum::<f32>() < 0.02 * moves.len() as f32,
            "{figures}"
        );
    }
    for detector in [&fast_faces.detector, &movenet.detector] {
        let usage = OPENVINO.usage().into_iter().find(|usage| usage.file == detector.file).unwrap();
        assert_eq!(usage.sessions, 2, "{} has one in each runtime", usage.file);
    }
}

#[test]
fn openvino_sees_the_same_scene() {
    for settings in [&standard().siglip, &standard().fast_siglip] {
        let [(_, embedding), (_, other)] =
            [&ENGINE, &OPENVINO].map(|engine| scene_by(engine, settings, &photo(sample("cat"))).unwrap());
        let cosine = similarity(&embedding, &other);
        assert!(cosine > 0.98 && embedding != other, "{cosine}");
    }
}

#[test]
fn in_openvino_results_do_not_depend_on_who_else_is_calling() {
    let model = OPENVINO.model(&standard().faces.embedder, &crate::faces::EMBEDDER).unwrap();
    let inputs =
        ["astronaut", "cat", "coffee"].map(|name| resized(&sample(name), size(112, 112)).into_owned());
    let alone = model.run(inputs.clone()).unwrap();
    thread::scope(|scope| {
        for (input, expected) in inputs.iter().zip(&alone).cycle().take(9) {
            scope.spawn(|| assert_eq!(model.run_one(input.clone()).unwrap(), *expected));
        }
    });
    assert!(
        alone[0] != alone[1] && (cfg!(not(target_os = "linux")) || !crate::openvino_cpu_time().is_zero())
    );
}

#[test]
fn only_the_default_models_that_tolerate_it_go_to_openvino() {
    let (runtime, faces) = (Runtime::start(Device::OpenVino).unwrap(), &standard().faces);
    let own = ModelFile { sha256: "0".repeat(64), ..faces.detector.clone() };
    assert_eq!(
        [&faces.detector, &faces.mesh, &own].map(|it| runtime.faster_for(it).is_some()),
        [true, false, false]
    );
}

#[test]
fn a_device_is_had_or_refused_and_auto_takes_the_fastest() {
    let has_bf16 = std::fs::read_to_string("/proc/cpuinfo").is_ok_and(|cpu| cpu.contains("avx512_bf16"));
    let on_cpu = if has_bf16 { Device::OpenVino } else { Device::OnnxRuntime };
    let named = ["cpu", "onnxruntime", "openvino"].map(|name| chosen(name).unwrap());
    assert_eq!(named, [on_cpu, Device::OnnxRuntime, Device::OpenVino]);
    match chosen("cuda") {
        Ok(device) => assert_eq!([device, chosen("auto").unwrap()], [Device::Cuda; 2]),
        Err(error) => {
            assert!(matches!(error, VisionError::CudaMissing(_)) && error.is_outage(), "{error}");
            assert_eq!(chosen("auto").unwrap(), on_cpu);
        }
    }
    assert!("tpu".parse::<Device>().is_err());
}

#[test]
fn without_openvino_only_asking_for_it_is_an_error() {
    const MISSING: &str = "/nonexistent/libopenvino_c.so";
    if is_run_with("OPENVINO_DYLIB_PATH", MISSING) {
        assert_eq!(chosen("cpu").unwrap(), Device::OnnxRuntime);
        let error = chosen("openvino").unwrap_err();
        assert!(error.is_outage() && error.to_string().contains(MISSING), "{error}");
    }
}

#[test]
fn a_missing_onnx_runtime_is_an_error_that_names_it() {
    const MISSING: &str = "/nonexistent/libonnxruntime.so";
    if is_run_with("ORT_DYLIB_PATH", MISSING) {
        let error = chosen("auto").unwrap_err();
        assert!(error.is_outage() && error.to_string().contains(MISSING), "{error}");
    }
}
