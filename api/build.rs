//! Lists the web page's files, so that the binary carries every one of them.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo:rerun-if-changed=web/assets");
    let mut entries = Vec::new();
    for entry in fs::read_dir("web/assets")? {
        let name = entry?.file_name();
        entries.push(format!(
            "({name:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/web/assets/\", {name:?})))"
        ));
    }
    entries.sort();
    let output = env::var_os("OUT_DIR").expect("cargo sets this");
    fs::write(Path::new(&output).join("assets.rs"), format!("&[{}]", entries.join(", ")))
}
