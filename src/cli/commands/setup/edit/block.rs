//! A [`Block`] is braid's own run of lines in a text file, between two comments that mark it.

use std::ops::Range;

use braid_base::error::{Result, UserError};

const BEGIN_MARK: &str = "BEGIN BRAID SETUP";
const END_MARK: &str = "END BRAID SETUP";

/// How a file's language writes a comment.
#[derive(Clone, Copy)]
pub enum CommentStyle {
    Markdown,
    Slashes,
    Hash,
}

impl CommentStyle {
    fn comment(self, text: &str) -> String {
        match self {
            Self::Markdown => format!("<!-- {text} -->"),
            Self::Slashes => format!("// {text}"),
            Self::Hash => format!("# {text}"),
        }
    }
}

/// The lines that braid keeps in one file.
pub struct Block {
    pub style: CommentStyle,
    /// What goes between the marks. It ends with a newline.
    pub body: String,
}

impl Block {
    /// `text` with this block in place of the one that it has, or else at its end after a blank line.
    pub fn put_in(&self, text: &str) -> Result<String> {
        let marked = format!("{}\n{}{}\n", self.style.comment(BEGIN_MARK), self.body, self.style.comment(END_MARK));
        if let Some(old) = self.find_in(text)? {
            return Ok(format!("{}{marked}{}", &text[..old.start], &text[old.end..]));
        }

        let separator = match text {
            "" => "",
            _ if text.ends_with('\n') => "\n",
            _ => "\n\n",
        };
        Ok(format!("{text}{separator}{marked}"))
    }

    /// `text` without the block. The blank line before it goes too, unless it is all that parts two paragraphs.
    pub fn take_out_of(&self, text: &str) -> Result<String> {
        let Some(block) = self.find_in(text)? else {
            return Ok(text.to_owned());
        };
        let mut before = &text[..block.start];
        let after = &text[block.end..];
        if before.ends_with("\n\n") && (after.is_empty() || after.starts_with('\n')) {
            before = &before[..before.len() - 1];
        }
        Ok(format!("{before}{after}"))
    }

    /// Where the block is, with the lines of both marks. If a mark is missing or repeated, braid cannot tell its own
    /// lines from the user's, so that is an error.
    fn find_in(&self, text: &str) -> Result<Option<Range<usize>>> {
        let begin = self.style.comment(BEGIN_MARK);
        let end = self.style.comment(END_MARK);

        match (lines_that_are(&begin, text).as_slice(), lines_that_are(&end, text).as_slice()) {
            ([], []) => Ok(None),
            ([first], [last]) if first.start < last.start => Ok(Some(first.start..last.end)),
            _ => Err(UserError::new(format!("it must have one line `{begin}` and then one line `{end}`, or neither"))),
        }
    }
}

/// Where each line of `text` is that holds only `wanted`, with its line end.
fn lines_that_are(wanted: &str, text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        if line.trim() == wanted {
            found.push(start..start + line.len());
        }
        start += line.len();
    }
    found
}
