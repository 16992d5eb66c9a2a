//! Lists the files under `include`, so that the runner carries them.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn files_under(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        files.extend(if path.is_dir() { files_under(&path)? } else { vec![path] });
    }
    files.sort();
    Ok(files)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=include");
    let mut list = String::new();
    for file in files_under(Path::new("include"))? {
        let name = file.strip_prefix("include")?;
        list += &format!(
            "({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {file:?}))),"
        );
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("headers.rs"), format!("&[{list}]"))?)
}
