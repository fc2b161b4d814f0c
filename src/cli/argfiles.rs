//! The syntax of `@argfiles` and of `JDK_JAVA_OPTIONS`: words apart by white space, with quotes and comments.

use std::iter::Peekable;
use std::str::Chars;

pub fn split(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut chars = text.chars().peekable();
    while let Some(char) = chars.next() {
        match char {
            '#' if word.is_none() => while chars.next_if(|&next| !is_line_end(next)).is_some() {},
            '"' | '\'' => read_quoted(char, &mut chars, word.get_or_insert_default()),
            _ if char.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(char),
        }
    }
    words.extend(word);
    words
}

fn is_line_end(char: char) -> bool {
    matches!(char, '\n' | '\r')
}

/// A quotation ends with its line, unless a backslash continues it.
fn read_quoted(quote: char, chars: &mut Peekable<Chars<'_>>, word: &mut String) {
    while let Some(char) = chars.next_if(|&next| !is_line_end(next)).filter(|&char| char != quote) {
        if char != '\\' {
            word.push(char);
            continue;
        }
        match chars.next() {
            Some('\n' | '\r') => while chars.next_if(char::is_ascii_whitespace).is_some() {},
            Some('n') => word.push('\n'),
            Some('r') => word.push('\r'),
            Some('t') => word.push('\t'),
            Some('f') => word.push('\x0c'),
            other => word.extend(other),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn words_quotes_and_comments() {
        assert_eq!(split("-cp a:b # why\r\n  Main\t''"), ["-cp", "a:b", "Main", ""]);
        assert_eq!(split(r#"-Dx="a b"'c "d"' c:\e "\t\\#""#), ["-Dx=a bc \"d\"", r"c:\e", "\t\\#"]);
        assert_eq!(split("\"one:\\\n    two\" \"open\nnext"), ["one:two", "open", "next"]);
    }
}
