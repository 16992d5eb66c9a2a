//! What NVRTC has warned of in one source, however often that is compiled.

use std::collections::BTreeSet;

#[derive(Default)]
pub(crate) struct Warnings {
    seen: BTreeSet<String>,
    untold: Vec<String>,
}

impl Warnings {
    pub(crate) fn of(log: &str) -> Self {
        let mut warnings = Self::default();
        warnings.add(log);
        warnings
    }

    /// Takes what is new in a log, whose messages have an empty line between them.
    pub(crate) fn add(&mut self, log: &str) {
        for message in log.split("\n\n").map(str::trim).filter(|message| concerns_user(message)) {
            if self.seen.insert(message.into()) {
                self.untold.push(message.into());
            }
        }
    }

    pub(crate) fn take(&mut self) -> String {
        std::mem::take(&mut self.untold).join("\n\n")
    }
}

/// CUDA's C++ library defines the limits of the C headers again, in other words.
fn concerns_user(message: &str) -> bool {
    let place = message.split_once(": warning #47-D").map(|(place, _)| place.replace('\\', "/"));
    let repeats_a_limit = place.is_some_and(|place| place.contains("cuda/std/"));
    !message.is_empty() && !message.starts_with("Remark:") && !repeats_a_limit
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_warning_is_told_once() {
        let mut warnings = Warnings::of("k.cu(1): warning a\n  int a;\n\nRemark: to suppress\n\n");
        assert_eq!(warnings.take(), "k.cu(1): warning a\n  int a;");
        warnings.add("k.cu(2): warning b\n\nk.cu(1): warning a\n  int a;\n\n");
        assert_eq!([warnings.take(), warnings.take()], ["k.cu(2): warning b", ""]);
    }
}
