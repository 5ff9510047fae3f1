//! A command as one line of text, and as a list of words. No shell ever runs the line.
//!
//! On Unix the rules are a shell's. On Windows a backslash separates the parts of a path, so it is an ordinary
//! character there, except just before a double quote.

use std::iter;

/// The words of a command line. `None` if a quote is not closed.
pub fn split_command_line(line: &str) -> Option<Vec<String>> {
    if cfg!(windows) { split_for_windows(line) } else { shlex::split(line) }
}

/// A line that [`split_command_line`] turns back into these words. `None` if a word holds a NUL.
pub fn join_command_line(words: &[String]) -> Option<String> {
    if words.iter().any(|word| word.contains('\0')) {
        return None;
    }
    if cfg!(windows) { Some(join_for_windows(words)) } else { shlex::try_join(words.iter().map(String::as_str)).ok() }
}

/// Splits at white space outside quotes. Single quotes work as in a shell, so that one descriptor serves every system.
///
/// Backslashes follow Microsoft's C runtime. Before a double quote, each pair stands for one, and an odd one makes the
/// quote an ordinary character.
fn split_for_windows(line: &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    let mut current_word: Option<String> = None;
    let mut open_quote = None;
    let mut characters = line.chars().peekable();

    while let Some(character) = characters.next() {
        if open_quote.is_none() && character.is_ascii_whitespace() {
            words.extend(current_word.take());
            continue;
        }

        let word = current_word.get_or_insert_default();
        match character {
            '"' | '\'' if open_quote.is_none() => open_quote = Some(character),
            _ if open_quote == Some(character) => open_quote = None,
            '\\' if open_quote != Some('\'') => {
                let count = 1 + iter::from_fn(|| characters.next_if_eq(&'\\')).count();
                let is_before_quote = characters.peek() == Some(&'"');
                word.push_str(&"\\".repeat(if is_before_quote { count / 2 } else { count }));
                if is_before_quote && count % 2 == 1 {
                    word.extend(characters.next());
                }
            }
            _ => word.push(character),
        }
    }

    words.extend(current_word);
    open_quote.is_none().then_some(words)
}

fn join_for_windows(words: &[String]) -> String {
    let quoted_words: Vec<_> = words.iter().map(|word| quote_for_windows(word)).collect();
    quoted_words.join(" ")
}

/// Puts a word in double quotes, unless it is plain enough to stand alone.
fn quote_for_windows(word: &str) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || r"\/:._-+=@".contains(character);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }

    let mut quoted = String::from('"');
    for character in word.chars() {
        if character == '"' {
            double_last_backslashes(&mut quoted);
            quoted.push('\\');
        }
        quoted.push(character);
    }
    double_last_backslashes(&mut quoted);
    quoted.push('"');
    quoted
}

/// Doubles the backslashes at the end of `text`, so that they keep their meaning before a double quote.
fn double_last_backslashes(text: &mut String) {
    let count = text.len() - text.trim_end_matches('\\').len();
    text.push_str(&"\\".repeat(count));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_command_line_keeps_its_backslashes() {
        let examples: [(&str, &[&str]); 8] = [
            (r"C:\tools\server.exe --root D:\work\", &[r"C:\tools\server.exe", "--root", r"D:\work\"]),
            (r#""C:\Program Files\nodejs\npx.cmd"  -y"#, &[r"C:\Program Files\nodejs\npx.cmd", "-y"]),
            (r"serve \\host\share", &["serve", r"\\host\share"]),
            (r#"serve "C:\Users\O'Brien" '' --in='C:\a b\'"#, &["serve", r"C:\Users\O'Brien", "", r"--in=C:\a b\"]),
            // These four are from Microsoft's page "Parsing C command-line arguments".
            (r#""ab\"c" "\\" d"#, &[r#"ab"c"#, r"\", "d"]),
            (r#"a\\\b d"e f"g h"#, &[r"a\\\b", "de fg", "h"]),
            (r#"a\\\"b c d"#, &[r#"a\"b"#, "c", "d"]),
            (r#"a\\\\"b c" d e"#, &[r"a\\b c", "d", "e"]),
        ];
        for (line, words) in examples {
            assert_eq!(split_for_windows(line).unwrap(), words, "{line}");
        }
    }

    #[test]
    fn a_windows_command_line_with_an_open_quote_is_refused() {
        for line in [r#"serve "a b"#, "serve 'a b", r#"serve "C:\work\""#] {
            assert_eq!(split_for_windows(line), None, "{line}");
        }
    }

    #[test]
    fn every_short_word_survives_being_joined_and_split_for_windows() {
        let mut words = vec![String::new()];
        let mut longest = words.clone();
        for _ in 0..5 {
            let extensions = |word: &String| ['é', ' ', '\\', '"', '\''].map(|last| format!("{word}{last}"));
            longest = longest.iter().flat_map(extensions).collect();
            words.extend(longest.clone());
        }

        assert_eq!(split_for_windows(&join_for_windows(&words)), Some(words));
    }
}
