//! Links the user's object file and the glue into a library.

use std::io;

use super::folder::{Folder, Log};
use super::symbols::{Placed, Symbols};

pub const LIBRARY: &str = "module.so";

pub fn link(
    folder: &Folder,
    objects: [&str; 2],
    symbols: &Symbols,
    markers: &[&str],
) -> io::Result<Log> {
    folder.write("gaps.ld", script(objects[0], &symbols.variables()))?;
    let mut flags = Vec::from(
        ["-shared", "-nostdlib", "-Wl,-z,defs,-Bsymbolic,-T,gaps.ld", "-o", LIBRARY]
            .map(String::from),
    );
    let alias = |target| move |symbol| format!("-Wl,--defsym={symbol}={target}");
    flags.extend(symbols.dynamic_shared().map(alias("__unibuf_dynamic_shared")));
    let undefined = symbols.uncovered().chain(markers.iter().copied());
    flags.extend(undefined.map(alias("__unibuf_never_called")));
    flags.extend(objects.into_iter().chain(["-lm", "-lc", "-lgcc"]).map(String::from));
    folder.run(flags)
}

/// Puts every variable in writable memory, with a gap on each side in which an overrun is seen.
fn script(object: &str, variables: &[Placed]) -> String {
    const GAP: &str = ". += 65536;";
    let output = |name: &str, is_zeroed: bool| {
        let inputs: String = (variables.iter().filter(|placed| placed.is_zeroed == is_zeroed))
            .map(|placed| format!("{object}({}) {GAP}\n", placed.section))
            .collect();
        format!("SECTIONS {{ .unibuf{name} : {{ {GAP}\n{inputs} }} }} INSERT AFTER {name};\n")
    };
    output(".data", false) + &output(".bss", true)
}
