//! How `java` cuts a text into words. An `@file` has comments and escapes; a variable has nothing but quotes.

use std::iter::Peekable;
use std::str::Chars;

/// The words of a variable or of a `-XX:VMOptionsFile`, or `None` if a quotation is left open.
pub fn split_plain(text: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut open_quote = None;
    for char in text.chars() {
        match (open_quote, char) {
            (Some(quote), _) if char == quote => open_quote = None,
            (None, '"' | '\'') => {
                open_quote = Some(char);
                word.get_or_insert_default();
            }
            (None, ' ' | '\t'..='\r') => words.extend(word.take()),
            _ => word.get_or_insert_default().push(char),
        }
    }
    words.extend(word);
    open_quote.is_none().then_some(words)
}

/// The words of a `-XX:Flags` file, in which a comment may stand between words.
pub fn split_flags(text: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    for line in text.lines() {
        // A `#` begins the comment if white space comes before it, and no quotation is open.
        let mut marks = line.match_indices('#').map(|(index, _)| &line[..index]);
        let before_comment = marks.find_map(|start| {
            let is_between_words = start.is_empty() || start.ends_with(char::is_whitespace);
            split_plain(start).filter(|_| is_between_words)
        });
        words.extend(before_comment.or_else(|| split_plain(line))?);
    }
    Some(words)
}

/// The words of an `@file`.
pub fn split(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut chars = text.chars().peekable();
    while let Some(char) = chars.next() {
        match char {
            '#' => {
                // For `java`, a word that runs into a comment is a part of it.
                word = None;
                while chars.next_if(|&next| !is_line_end(next)).is_some() {}
            }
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
    use super::*;

    #[test]
    fn a_variable_has_only_quotes() {
        assert_eq!(split_plain("a\\ '\\d \"'#\x0b\"b\nc\" ''").unwrap(), ["a\\", "\\d \"#", "b\nc", ""]);
        assert_eq!(split_plain("a 'b"), None);
    }

    #[test]
    fn a_file_of_flags_has_comments_too() {
        assert_eq!(split_flags("# it's\n+A B=#1 C='a #' # it's\n-D").unwrap(), ["+A", "B=#1", "C=a #", "-D"]);
    }

    #[test]
    fn words_quotes_and_comments() {
        assert_eq!(split("-cp a:b # why\r\n  Main\t''"), ["-cp", "a:b", "Main", ""]);
        assert_eq!(split(r#"-Dx="a b"'c "d"' c:\e "\t\\#""#), ["-Dx=a bc \"d\"", r"c:\e", "\t\\#"]);
        assert_eq!(split("a b#c d\ne"), ["a", "e"]);
        assert_eq!(split("\"one:\\\n    two\" \"open\nnext"), ["one:two", "open", "next"]);
    }
}
