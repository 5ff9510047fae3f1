//! Text that a command reads from a file or from stdin.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use braid_base::error::{Context, Result, UserError};
use braid_base::text;
use braid_core::limits;
use braid_tracker::ops::edit::ProseFields;
use clap::Args;

use super::output::diagnose;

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

impl ProseFiles {
    pub fn read_into(self, prose: &mut ProseFields, input: &mut Input) -> Result<()> {
        let files = [self.description_file, self.design_file, self.acceptance_criteria_file, self.notes_file];
        for (file, field) in files.into_iter().zip(prose.fields_mut()) {
            *field = input.prose(field.take(), file)?;
        }
        Ok(())
    }
}

/// What to call a file in a message.
pub fn name_of(path: &Path) -> impl std::fmt::Display {
    if path == "-" { Path::new("stdin") } else { path }.display()
}

/// An argument that holds a doc id. `-` reads it from stdin, since other users can see a command line.
pub fn secret(argument: &str) -> Result<String> {
    if argument != "-" {
        return Ok(argument.to_owned());
    }
    if !io::stdin().is_terminal() {
        return Input::default().text(Path::new("-"), limits::TITLE);
    }
    let terminal = console::Term::stderr();
    terminal.write_str("Doc id (hidden): ")?;
    Ok(terminal.read_secure_line()?)
}

#[derive(Default)]
pub struct Input {
    stdin_is_taken: bool,
}

impl Input {
    /// Opens a file, or stdin for `-`.
    pub fn open(&mut self, path: &Path) -> Result<Box<dyn Read>> {
        if path != "-" {
            return Ok(Box::new(File::open(path).context(format_args!("cannot read {}", path.display()))?));
        }
        if std::mem::replace(&mut self.stdin_is_taken, true) {
            return Err(UserError::new("stdin can fill only one field").hint("give the others a file each"));
        }
        Ok(Box::new(io::stdin()))
    }

    /// The text of a flag or of its `-file` twin. Either takes `-` for stdin.
    ///
    /// Blank input counts as not given. It is what a failed command in a pipeline leaves, and must wipe nothing.
    pub fn prose(&mut self, text: Option<String>, file: Option<PathBuf>) -> Result<Option<String>> {
        let path = match (text, file) {
            (_, Some(path)) => path,
            (Some(text), None) if text == "-" => PathBuf::from("-"),
            (text, None) => return Ok(text),
        };
        let text = self.text(&path, limits::PROSE)?;
        if text.trim().is_empty() {
            diagnose("warning", &format!("{} is blank, and was not used; to empty a field, pass \"\"", name_of(&path)));
            return Ok(None);
        }
        Ok(Some(text))
    }

    /// The text of a file, with Unix line ends. One that is sure to be over the limit is not read to its end.
    pub fn text(&mut self, path: &Path, limit: limits::Limit) -> Result<String> {
        // A file of nothing but CRLFs shrinks by half.
        let (longest, mut bytes) = (2 * limit.max, Vec::new());
        text::decode_by_bom(self.open(path)?)
            .take(longest as u64 + 1)
            .read_to_end(&mut bytes)
            .context(name_of(path))?;
        limit.check("the text", bytes.len().div_ceil(2)).context(name_of(path))?;
        Ok(text::utf8(&bytes).context(name_of(path))?.replace("\r\n", "\n").replace('\r', "\n"))
    }
}
