//! Splitting, generating and shortening the text that scenarios use.

use data_encoding::BASE64;

/// The most characters of any one text that a failure quotes.
const QUOTED_LENGTH: usize = 1200;

/// The items of a list such as `a, b, c`.
pub fn list_items(list: &str) -> Vec<&str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty()).collect()
}

/// The names in a list of machines such as `alice, bob and carol`.
pub fn machine_names(list: &str) -> Vec<String> {
    let with_commas = list.replace(" and ", ",");
    list_items(&with_commas).into_iter().map(String::from).collect()
}

/// `count` copies of a template, joined. In each copy, `#` becomes the copy's number, counted from 1, and `#+1` becomes
/// the next number.
pub fn numbered_copies(count: usize, template: &str) -> String {
    // Some scenarios ask for millions of copies of one character.
    if !template.contains('#') {
        return template.repeat(count);
    }

    let mut copies = String::new();
    for number in 1..=count {
        let next_number = number + 1;
        copies += &template.replace("#+1", &next_number.to_string()).replace('#', &number.to_string());
    }
    copies
}

/// `size` characters that hardly compress. They are the same for the same size.
pub fn noise(size: usize) -> String {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&size.to_be_bytes());
    let mut bytes = vec![0; size];
    hasher.finalize_xof().fill(&mut bytes);

    let mut text = BASE64.encode(&bytes);
    text.truncate(size);
    text
}

/// `text` as a failure quotes it: cut short if it is long, and with no white space at its end.
pub fn abridge(text: &str) -> String {
    match text.char_indices().nth(QUOTED_LENGTH) {
        Some((end, _)) => format!("{}… ({} bytes)", &text[..end], text.len()),
        None => text.trim_end().to_owned(),
    }
}
