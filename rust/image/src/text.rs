//! Splits CUDA C, PTX and names, which share their comments and strings, into tokens.

/// What some editors put at the start of a file.
pub const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Source as a compiler must be given it.
pub fn without_byte_order_mark(text: &str) -> &str {
    text.trim_start_matches(BYTE_ORDER_MARK)
}

/// Words, quoted literals, whole preprocessor lines and single marks. A word may start with a dot.
pub(crate) fn split(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = without_byte_order_mark(text).trim_start();
    while let Some(first) = rest.chars().next() {
        let end = if rest.starts_with("//") || first == '#' {
            unescaped(rest, '\n')
        } else if let Some(comment) = rest.strip_prefix("/*") {
            comment.find("*/").map(|at| at + 4)
        } else if first == '"' || first == '\'' {
            unescaped(rest, first)
        } else if first == '.' || is_word_part(first) {
            // A quote within a number, as in 1'000, starts no literal.
            let continues = |c| is_word_part(c) || (c == '\'' && first.is_ascii_digit());
            rest[1..].find(|c| !continues(c)).map(|at| at + 1)
        } else {
            Some(first.len_utf8())
        };
        let (token, after) = rest.split_at(end.unwrap_or(rest.len()));
        if !token.starts_with("//") && !token.starts_with("/*") {
            tokens.push(token);
        }
        rest = after.trim_start();
    }
    tokens
}

fn is_word_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$'
}

pub(crate) fn is_word(token: &str) -> bool {
    token.starts_with(is_word_part)
}

/// The offset past the first `close`, after the opening character, that no backslash escapes.
/// The end of the line stands in for one that is missing.
fn unescaped(text: &str, close: char) -> Option<usize> {
    let mut escaped = false;
    for (at, c) in text.char_indices().skip(1).filter(|(_, c)| *c != '\r') {
        if !escaped && (c == close || c == '\n') {
            return Some(at + 1);
        }
        escaped = !escaped && c == '\\';
    }
    None
}

/// For tokens that start with a parenthesis: those inside it, and those after it.
pub(crate) fn parenthesised<'a>(tokens: &'a [&'a str]) -> Option<(&'a [&'a str], &'a [&'a str])> {
    let tokens = tokens.strip_prefix(&["("])?;
    let mut depth = 1;
    let close = tokens.iter().position(|token| {
        depth += i64::from(*token == "(") - i64::from(*token == ")");
        depth == 0
    })?;
    Some((&tokens[..close], &tokens[close + 1..]))
}
