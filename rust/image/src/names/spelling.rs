//! One spelling for all the ways to write a C++ name.

use crate::text::{self, is_word};

const INTEGER_WORDS: [&str; 6] = ["signed", "unsigned", "char", "short", "int", "long"];
const NEEDLESS_WORDS: [&str; 5] = ["struct", "class", "union", "enum", "typename"];

/// Tokens that are equal for two spellings of one name. They are only for comparing.
pub(super) fn canonical(name: &str) -> Vec<String> {
    let tokens = text::split(name);
    let mut rest = &tokens[..];
    let mut spelt = Vec::new();
    // A type's `const` may stand before, within or after its name, so it is put after: at the next
    // mark that is as deep in brackets as it was.
    let (mut depth, mut waiting) = (0, Vec::new());
    while let [token, after @ ..] = rest {
        if !is_word(token) && !matches!(*token, ":" | "<") {
            while let Some((word, _)) = waiting.pop_if(|(_, at)| *at == depth) {
                spelt.push(word);
            }
        }
        depth += i32::from(*token == "<") - i32::from(*token == ">");
        let words = rest.iter().take_while(|word| is_integer_word(word) || is_qualifier(word));
        let (words, after_words) = rest.split_at(words.count());
        if !words.is_empty() {
            let qualifiers = ["volatile", "const"].into_iter().filter(|word| words.contains(word));
            waiting.extend(qualifiers.map(|word| (word.to_owned(), depth)));
            spelt.extend(integer_type(words));
            rest = after_words;
        } else if let Some(number) = after_cast(rest) {
            rest = number;
        } else {
            if !NEEDLESS_WORDS.contains(token) {
                spelt.push(value(token).map_or_else(|| (*token).into(), |value| value.to_string()));
            }
            rest = after;
        }
    }
    spelt.extend(waiting.into_iter().rev().map(|(word, _)| word));
    spelt
}

fn is_integer_word(word: &str) -> bool {
    INTEGER_WORDS.contains(&word)
}

fn is_qualifier(word: &str) -> bool {
    matches!(word, "const" | "volatile")
}

/// The name that a demangler gives the integer type with these words, if any of them is of one.
pub(crate) fn integer_type(words: &[&str]) -> Option<String> {
    let has = |word| words.contains(&word);
    let width = match words.iter().filter(|word| **word == "long").count() {
        0 if has("char") && has("signed") => "signed char",
        0 if has("char") => "char",
        0 if has("short") => "short",
        0 => "int",
        1 => "long",
        _ => "long long",
    };
    let sign = if has("unsigned") { "unsigned " } else { "" };
    words.iter().any(|word| is_integer_word(word)).then(|| format!("{sign}{width}"))
}

/// The number in `(short)3` or `(Mode)-1`, and what follows.
fn after_cast<'a>(tokens: &'a [&'a str]) -> Option<&'a [&'a str]> {
    let inside = tokens.strip_prefix(&["("])?;
    let length = inside.iter().take_while(|token| is_word(token) || **token == ":").count();
    let after = inside[length..].strip_prefix(&[")"])?;
    value(after.strip_prefix(&["-"]).unwrap_or(after).first()?).map(|_| after)
}

fn value(token: &str) -> Option<u64> {
    let digits = token.to_ascii_lowercase().replace('\'', "");
    let digits = digits.trim_end_matches(['u', 'l']);
    match (token, digits.split_at_checked(2)) {
        ("false", _) => Some(0),
        ("true", _) => Some(1),
        (_, Some(("0x", digits))) => u64::from_str_radix(digits, 16).ok(),
        (_, Some(("0b", digits))) => u64::from_str_radix(digits, 2).ok(),
        _ if digits.starts_with('0') => u64::from_str_radix(digits, 8).ok(),
        _ => digits.parse().ok(),
    }
}
