//! Measures JSON text without parsing it, so that input past a limit is refused before it takes any memory.

use braid_base::error::Result;

use super::limits;

/// Whether arrays and objects are nested deeper than this.
pub fn is_deeper_than(json: &[u8], most: usize) -> bool {
    if memchr::memchr2_iter(b'[', b'{', json).nth(most).is_none() {
        return false;
    }
    let mut depth = 0_usize;
    outside_strings(json).any(|byte| {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > most
    })
}

/// For text that is about to be parsed whole, where a value of two bytes takes about seventy.
pub fn check_value_count(json: &[u8]) -> Result<()> {
    if json.len() <= limits::VALUES.max {
        return Ok(());
    }
    // One of these comes before each value but the outermost.
    let count = outside_strings(json).filter(|byte| matches!(byte, b',' | b'[' | b'{')).count();
    limits::VALUES.check("the JSON", count)
}

fn outside_strings(json: &[u8]) -> impl Iterator<Item = u8> {
    let mut is_in_string = false;
    let mut is_escaped = false;
    json.iter().copied().filter(move |byte| {
        if *byte == b'"' && !is_escaped {
            is_in_string = !is_in_string;
        }
        is_escaped = is_in_string && !is_escaped && *byte == b'\\';
        !is_in_string
    })
}
