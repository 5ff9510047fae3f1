//! Text that a command reads from a file or from stdin. Wherever a file is asked for, `-` stands for stdin.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use braid_base::error::{Context, Result, UserError};
use braid_base::text;
use braid_core::limits::{self, Limit};
use braid_tracker::ops::edit::ProseFields;
use clap::Args;
use console::Term;

use super::output::warn;

/// The argument that stands for stdin.
pub const STDIN: &str = "-";

/// What to call a file in a message.
pub fn name_of(path: &Path) -> impl Display {
    let name = if path == STDIN { Path::new("stdin") } else { path };
    name.display()
}

/// Opens a file, or stdin.
pub fn open(path: &Path) -> Result<Box<dyn Read>> {
    if path == STDIN {
        return Ok(Box::new(io::stdin()));
    }
    let file = File::open(path).context(format_args!("cannot read {}", path.display()))?;
    Ok(Box::new(file))
}

/// Reads a file's text, and gives it Unix line ends.
///
/// `limit` applies to the text after that conversion, and is checked only roughly here: a file is refused, without
/// being read whole, if it is too large to fit however many of its line ends shrink.
pub fn read_text(path: &Path, limit: Limit) -> Result<String> {
    // At most, the text shrinks by half. That happens to a file of nothing but CRLFs.
    const MAX_SHRINK_FACTOR: usize = 2;

    // One byte more than could fit is read, so that a file which is too large fails the check below.
    let max_bytes = MAX_SHRINK_FACTOR as u64 * limit.max as u64;
    let mut reader = text::decode_by_bom(open(path)?).take(max_bytes + 1);
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).context(name_of(path))?;

    let smallest_possible_size = bytes.len().div_ceil(MAX_SHRINK_FACTOR);
    limit.check("the text", smallest_possible_size).context(name_of(path))?;

    let text = text::utf8(&bytes).context(name_of(path))?;
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Returns `argument` itself or, if it is `-`, the doc id that is typed or piped on stdin.
///
/// Stdin is the safer way to give the secret, since other users can read a command line.
pub fn read_doc_id(argument: &str) -> Result<String> {
    if argument != STDIN {
        return Ok(argument.to_owned());
    }
    if io::stdin().is_terminal() {
        return prompt_without_echo("Doc id (hidden): ");
    }
    // A doc id is short, so the limit on a title is ample for it.
    read_text(Path::new(STDIN), limits::TITLE)
}

/// Reads a shared server's secret from a file, from a pipe, or from the terminal.
pub fn read_server_secret(path: &Path) -> Result<String> {
    if path == STDIN && io::stdin().is_terminal() && io::stderr().is_terminal() {
        return prompt_without_echo("secret: ");
    }
    let text = read_text(path, braid_share::limits::MAX_SECRET_SIZE)?;
    Ok(text.trim().to_owned())
}

fn prompt_without_echo(prompt: &str) -> Result<String> {
    let terminal = Term::stderr();
    terminal.write_str(prompt)?;
    Ok(terminal.read_secure_line()?)
}

/// The flags that give a strand's prose fields as files.
#[derive(Args)]
pub struct ProseFiles {
    /// Read --description from a file, or - for stdin
    #[arg(long, value_name = "FILE", conflicts_with = "description")]
    description_file: Option<PathBuf>,
    /// Read --design from a file, or - for stdin
    #[arg(long, value_name = "FILE", conflicts_with = "design")]
    design_file: Option<PathBuf>,
    /// Read --acceptance-criteria from a file, or - for stdin
    #[arg(long, value_name = "FILE", conflicts_with = "acceptance_criteria")]
    acceptance_criteria_file: Option<PathBuf>,
    /// Read --notes from a file, or - for stdin
    #[arg(long, value_name = "FILE", conflicts_with = "notes")]
    notes_file: Option<PathBuf>,
}

/// A request that has a `--reason`, with the flag that gives that as a file.
#[derive(Args)]
pub struct WithReasonFile<R: Args> {
    #[command(flatten)]
    pub request: R,
    /// Read --reason from a file, or - for stdin
    #[arg(long, value_name = "FILE", conflicts_with = "reason")]
    pub reason_file: Option<PathBuf>,
}

/// Reads the prose for one command, and makes sure that only one of its fields takes stdin.
#[derive(Default)]
pub struct ProseReader {
    has_read_stdin: bool,
}

impl ProseReader {
    /// Reads each of a strand's prose fields, as [`ProseReader::read`] does.
    pub fn read_fields(&mut self, fields: ProseFields, files: ProseFiles) -> Result<ProseFields> {
        Ok(ProseFields {
            description: self.read(fields.description, files.description_file)?,
            design: self.read(fields.design, files.design_file)?,
            acceptance_criteria: self.read(fields.acceptance_criteria, files.acceptance_criteria_file)?,
            notes: self.read(fields.notes, files.notes_file)?,
        })
    }

    /// The value of a field that can be given as `text` or as a `file`. Either of them may be `-`, for stdin.
    pub fn read(&mut self, text: Option<String>, file: Option<PathBuf>) -> Result<Option<String>> {
        if let Some(path) = file {
            return self.read_file(&path);
        }
        if text.as_deref() == Some(STDIN) {
            return self.read_file(Path::new(STDIN));
        }
        Ok(text)
    }

    /// Reads a field's text from a file, or from stdin if no other field has used it.
    ///
    /// A blank file gives a warning and `None`, as if the field had not been given. A failed command in a pipeline
    /// leaves blank input, and that must not wipe a field.
    fn read_file(&mut self, path: &Path) -> Result<Option<String>> {
        if path == STDIN {
            if self.has_read_stdin {
                return Err(UserError::new("stdin can fill only one field").hint("give the others a file each"));
            }
            self.has_read_stdin = true;
        }

        let text = read_text(path, limits::PROSE)?;
        if text.trim().is_empty() {
            warn(&format!("{} is blank, and was not used; to empty a field, pass \"\"", name_of(path)));
            return Ok(None);
        }
        Ok(Some(text))
    }
}
