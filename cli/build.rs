//! Gives the binary an rpath to the libraries that it is built against, so that it runs wherever
//! `cargo install` puts it. The model runtimes are loaded from that folder too.

use std::env;
use std::process::Command;

fn main() {
    // Activating another environment changes which pkg-config answers.
    for variable in ["PKG_CONFIG", "PKG_CONFIG_PATH", "CONDA_PREFIX"] {
        println!("cargo:rerun-if-env-changed={variable}");
    }
    let output = Command::new(env::var_os("PKG_CONFIG").unwrap_or_else(|| "pkg-config".into()))
        .args(["--variable=libdir", "libavutil"])
        .output()
        .expect("pkg-config is on PATH, as it is in the environment of environment.yml");
    assert!(output.status.success(), "pkg-config does not know FFmpeg: {output:?}");
    let libraries = String::from_utf8(output.stdout).expect("the folder's path is UTF-8");
    println!("cargo:rustc-link-arg=-Wl,-rpath,{}", libraries.trim());
}
