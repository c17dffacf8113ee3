//! A first run without the internet.

use std::fs;
use std::net::TcpListener;

use crate::embedded::Home;
use crate::harness::media::sample;

const OF_LITE: [&str; 6] = [
    "face_landmark.tflite",
    "face_recognition_sface_2021dec_int8bq.onnx",
    "movenet_lightning.tflite",
    "resnet18.safetensors",
    "yolox_nano.onnx",
    "yunet_n_dynamic.onnx",
];

#[tokio::test(flavor = "multi_thread")]
async fn every_missing_model_is_named_at_once_and_a_fetched_folder_replaces_the_internet() {
    let home = Home::new();
    let photo = home.save("cat.jpg", &sample("cat"));
    let nowhere = format!("http://{}", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap());
    let offline = async |arguments: &[&str]| {
        let mut command = home.command();
        command.env("MEKIKI_MODELS_DIR", home.path("models")).env("MEKIKI_CACHE_DIR", home.path("cache"));
        command.envs(["HTTPS_PROXY", "HTTP_PROXY"].map(|name| (name, &nowhere))).env("NO_PROXY", "127.0.0.1");
        let output = command.env_remove("HF_ENDPOINT").args(arguments).output().await.unwrap();
        (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let analyze = ["analyze", photo.to_str().unwrap()];
    let (code, message) = offline(&analyze).await;
    assert_eq!(code, Some(1));
    for part in
        OF_LITE.into_iter().chain(["46.8 MB", "https://github.com/", home.path("models").to_str().unwrap()])
    {
        assert!(message.contains(part), "{message} lacks {part}");
    }
    assert!(!offline(&["models"]).await.1.contains("present"));

    assert!(home.command().args(["models", "fetch", "models"]).status().await.unwrap().success());
    let files = fs::read_dir(home.path("models")).unwrap().map(|entry| entry.unwrap().file_name());
    let mut files = Vec::from_iter(files);
    files.sort();
    assert_eq!(files, OF_LITE);
    assert_eq!(offline(&["models"]).await.1.matches("Apache-2.0  present").count(), OF_LITE.len());
    assert_eq!(offline(&["models", "fetch", "models"]).await.0, Some(0));
    let (code, printed) = offline(&analyze).await;
    assert!(code == Some(0) && printed.contains("cat.jpg"), "{printed}");
}
