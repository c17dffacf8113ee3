use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use mekiki_domain::ids::sha256_hex;
use tempfile::TempDir;

use super::*;

const FILE: &str = "net.onnx";
const WEIGHTS: &str = "weights";
const WHOLE: &str = "200 OK\r\nContent-Length: 7\r\n\r\nweights";

/// Empty folders, and a maker on loopback who answers as the test says.
struct Setting {
    folders: ModelFolders,
    address: String,
    requests: Arc<AtomicUsize>,
    _root: TempDir,
}

impl Setting {
    fn answering(answer: &'static str) -> Self {
        Self::answering_by(move |_| answer)
    }

    /// By the request's `Range`, if it has one.
    fn answering_by(answer: impl Fn(Option<&str>) -> &'static str + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}/{FILE}", listener.local_addr().unwrap());
        let requests = Arc::new(AtomicUsize::new(0));
        let counter = requests.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let head = Vec::from_iter(
                    BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()),
                );
                let answer = answer(head.iter().find_map(|line| line.strip_prefix("range: ")));
                counter.fetch_add(1, Ordering::SeqCst);
                stream.write_all(format!("HTTP/1.1 {answer}").as_bytes()).unwrap();
            }
        });
        let root = TempDir::new().unwrap();
        let folders =
            ModelFolders { given: Some(root.path().join("given")), cache: root.path().join("cache") };
        fs::create_dir(root.path().join("given")).unwrap();
        Self { folders, address, requests, _root: root }
    }

    /// The model with these bytes. The addresses in `after` are tried before the maker's.
    fn obtain_after(&self, after: &[&str], bytes: &str) -> Result<PathBuf, VisionError> {
        let (addresses, digest) = ([after, &[&self.address]].concat(), sha256_hex(WEIGHTS));
        let source =
            Source { file: FILE, megabytes: 0.5, licence: "", addresses: &addresses, digests: &[&digest] };
        self.folders.obtain(&ModelFile { file: FILE.into(), sha256: sha256_hex(bytes) }, Some(&source))
    }

    fn obtain(&self, bytes: &str) -> Result<PathBuf, VisionError> {
        self.obtain_after(&[], bytes)
    }

    fn given(&self) -> &Path {
        self.folders.given.as_ref().unwrap()
    }

    fn requests(&self) -> usize {
        self.requests.load(Ordering::SeqCst)
    }
}

#[test]
fn many_callers_share_one_download_and_leave_the_given_folder_alone() {
    let setting = Setting::answering(WHOLE);
    thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| {
                let path = setting.obtain(WEIGHTS).unwrap();
                assert_eq!(fs::read_to_string(path).unwrap(), WEIGHTS);
            });
        }
    });
    assert_eq!(setting.requests(), 1);
    assert_eq!(fs::read_dir(setting.given()).unwrap().count(), 0);
}

#[test]
fn the_given_folder_comes_first_and_its_digest_is_the_one_reported() {
    let setting = Setting::answering(WHOLE);
    fs::write(setting.given().join(FILE), "another export").unwrap();
    let (path, model) =
        setting.folders.find(FILE, &[&sha256_hex(WEIGHTS), &sha256_hex("another export")]).unwrap();
    assert_eq!((path, model.sha256), (setting.given().join(FILE), sha256_hex("another export")));
    assert_eq!(setting.requests(), 0);
}

#[test]
fn damaged_copies_are_passed_over_and_only_the_cached_one_is_replaced() {
    let setting = Setting::answering(WHOLE);
    fs::write(setting.given().join(FILE), "damaged").unwrap();
    setting.folders.lock_entry(FILE).unwrap().replace(b"damaged").unwrap();
    let path = setting.obtain(WEIGHTS).unwrap();
    assert_eq!(fs::read_to_string(path).unwrap(), WEIGHTS);
    assert_eq!(fs::read_to_string(setting.given().join(FILE)).unwrap(), "damaged");
}

#[test]
fn a_failed_download_installs_nothing_and_names_file_address_and_folder() {
    for (answer, reason) in [
        ("404 Not Found\r\nContent-Length: 0\r\n\r\n", "404"),
        ("200 OK\r\nContent-Length: 7\r\n\r\nsign in", "the server sent another file"),
        ("200 OK\r\nContent-Length: 7\r\n\r\nwei", "the download failed"),
    ] {
        let setting = Setting::answering(answer);
        let error = setting.obtain(WEIGHTS).unwrap_err();
        for part in [FILE, "0.5 MB", &setting.address, setting.given().to_str().unwrap(), reason] {
            assert!(error.to_string().contains(part), "{error} lacks {part}");
        }
        assert!(error.is_outage());
        assert!(!setting.folders.cache.join(FILE).exists());
    }
}

#[test]
fn a_broken_off_download_goes_on_where_it_stopped() {
    let setting = Setting::answering_by(|range| match range {
        None => "200 OK\r\nContent-Length: 7\r\n\r\nwei",
        Some("bytes=3-") => "206 Partial Content\r\nContent-Length: 4\r\n\r\nghts",
        Some(_) => "400 Bad Request\r\nContent-Length: 0\r\n\r\n",
    });
    assert_eq!(fs::read_to_string(setting.obtain(WEIGHTS).unwrap()).unwrap(), WEIGHTS);
    assert_eq!(setting.requests(), 2);
}

#[test]
fn another_address_serves_where_the_first_fails_or_has_other_bytes() {
    for answer in ["503 Busy\r\nContent-Length: 0\r\n\r\n", "200 OK\r\nContent-Length: 7\r\n\r\nsign in"] {
        let (first, setting) = (Setting::answering(answer), Setting::answering(WHOLE));
        let path = setting.obtain_after(&[&first.address], WEIGHTS).unwrap();
        assert_eq!((fs::read_to_string(path).unwrap().as_str(), first.requests()), (WEIGHTS, 1));
    }
}

#[test]
fn a_mirror_stands_in_for_hugging_face_alone() {
    let at = |file| {
        download::mirrored(
            catalog::source_of(file).unwrap().addresses[0],
            Some("http://127.0.0.1:1/hub/".into()),
        )
    };
    assert!(
        at("siglip2.safetensors")
            .starts_with("http://127.0.0.1:1/hub/google/siglip2-base-patch16-224/resolve/75de")
    );
    assert!(at("yolox_nano.onnx").starts_with("https://github.com/"));
}

#[test]
fn a_digest_that_the_maker_does_not_publish_is_never_swapped_for_the_makers() {
    let setting = Setting::answering(WHOLE);
    let error = setting.obtain("another export").unwrap_err();
    assert!(error.to_string().contains(&sha256_hex("another export")), "{error}");
    assert_eq!(setting.requests(), 0);
}

#[test]
fn names_that_lead_out_of_the_folders_are_refused() {
    let check =
        |file: &str, sha256: &str| check_name(&ModelFile { file: file.into(), sha256: sha256.into() });
    let digest = sha256_hex(WEIGHTS);
    assert!(check(FILE, &digest).is_ok());
    for file in ["", "..", "../net.onnx", "/net.onnx", "nets/net.onnx", "net.onnx/"] {
        assert!(check(file, &digest).is_err(), "{file}");
    }
    assert!(check(FILE, "../elsewhere").is_err());
}
