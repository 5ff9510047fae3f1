//! Measures JSON text without parsing it, so that input past a limit is refused before it takes any memory.

use braid_base::error::Result;

use crate::limits;

/// Whether arrays and objects are nested more than `max_depth` deep.
pub fn is_deeper_than(json: &[u8], max_depth: usize) -> bool {
    // Most text has too few brackets to be that deep, and counting them is far quicker than following the strings.
    let has_enough_brackets = memchr::memchr2_iter(b'[', b'{', json).nth(max_depth).is_some();
    if !has_enough_brackets {
        return false;
    }

    let mut depth: usize = 0;
    for byte in BytesOutsideStrings::new(json) {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > max_depth {
            return true;
        }
    }
    false
}

/// Refuses JSON with more values than [`limits::VALUES`]. It is for text that is about to be parsed whole, where a
/// value of two bytes takes about seventy in memory.
pub fn check_value_count(json: &[u8]) -> Result<()> {
    // Every value takes at least a byte.
    if json.len() <= limits::VALUES.max {
        return Ok(());
    }

    // One of these bytes comes before each value but the outermost.
    let count = BytesOutsideStrings::new(json).filter(|byte| matches!(byte, b',' | b'[' | b'{')).count();
    limits::VALUES.check("the JSON", count)
}

/// The bytes of JSON text, less its strings and their quotes.
struct BytesOutsideStrings<'a> {
    remaining: std::slice::Iter<'a, u8>,
}

impl<'a> BytesOutsideStrings<'a> {
    fn new(json: &'a [u8]) -> Self {
        Self { remaining: json.iter() }
    }

    fn skip_rest_of_string(&mut self) {
        while let Some(byte) = self.remaining.next() {
            match byte {
                b'"' => return,
                b'\\' => {
                    // The byte that is escaped may be a quote.
                    self.remaining.next();
                }
                _ => {}
            }
        }
    }
}

impl Iterator for BytesOutsideStrings<'_> {
    type Item = u8;

    fn next(&mut self) -> Option<u8> {
        loop {
            match *self.remaining.next()? {
                b'"' => self.skip_rest_of_string(),
                byte => return Some(byte),
            }
        }
    }
}
