//! Those of NVRTC's options that change what the source means. The rest only tune the card's code.

/// One such option, with its value.
#[derive(Debug, PartialEq, Eq)]
pub enum Choice<'a> {
    /// `-D`
    Define(&'a str),
    /// `-U`
    Undefine(&'a str),
    /// `-I`
    IncludeFolder(&'a str),
    /// `--pre-include`
    Include(&'a str),
    /// `--std`
    Standard(&'a str),
}

/// Picks them out, in any of their spellings.
pub fn read(options: &[String]) -> Vec<Choice<'_>> {
    let mut options = options.iter().map(|option| option.trim());
    let mut choices = Vec::new();
    while let Some(option) = options.next() {
        let mut value_of = |names: [&str; 2]| {
            let rest = names.iter().find_map(|name| option.strip_prefix(name))?;
            let value = rest.trim_start_matches([' ', '\t', '=']);
            if value.is_empty() { options.next() } else { Some(value) }
        };
        choices.extend(
            (value_of(["--define-macro", "-D"]).map(Choice::Define))
                .or_else(|| value_of(["--undefine-macro", "-U"]).map(Choice::Undefine))
                .or_else(|| value_of(["--include-path", "-I"]).map(Choice::IncludeFolder))
                .or_else(|| value_of(["--pre-include", "-include"]).map(Choice::Include))
                .or_else(|| value_of(["--std", "-std"]).map(Choice::Standard)),
        );
    }
    choices
}

#[cfg(test)]
mod tests {
    use super::Choice::*;
    use super::*;

    #[test]
    fn each_spelling_is_read_and_the_other_options_never_reach_the_compiler() {
        let options = [
            "-DA=unsigned int",
            " -D B ",
            "--define-macro=C=1",
            "-U",
            "D",
            "--use_fast_math",
            "-I/my headers",
            "-fplugin=x.so",
            "--pre-include=a.h",
            "@file",
            "--std=c++20",
        ];
        let expected = [
            Define("A=unsigned int"),
            Define("B"),
            Define("C=1"),
            Undefine("D"),
            IncludeFolder("/my headers"),
            Include("a.h"),
            Standard("c++20"),
        ];
        assert_eq!(read(&options.map(String::from)), expected);
    }
}
