//! `braid export` prints every strand's record, one on each line.
//!
//! With `--json` it prints `{"jsonl": "…"}`, as the MCP tool does, with the whole export in that one string. Either
//! form is written one record at a time, so the export is never held in memory.

use std::path::PathBuf;

use braid_base::error::Result;
use braid_core::limits::EXPORTED_LINE;
use braid_tracker::ops::stores;
use braid_tracker::store::StrandScope;
use clap::Args;

use crate::cli::context::CommandContext;
use crate::cli::listing::{Records, StrandSummary, read_and_warn};
use crate::cli::output::{Output, warn};

#[derive(Args)]
pub struct ExportArgs {
    /// Export this store, which needs no doc id: a name from `braid stores`, or a folder
    #[arg(long)]
    store: Option<PathBuf>,
}

pub fn run(context: &mut CommandContext, args: ExportArgs) -> Result<()> {
    if let Some(store) = args.store {
        let mut writer = ExportWriter::new(&mut context.out);
        stores::export(&store, |record| writer.write_record(record))?;
        return writer.finish();
    }

    let session = context.open_session()?;
    let mut writer = ExportWriter::new(&mut context.out);
    read_and_warn(&session, |view| {
        let records = Records { view, selection: StrandScope::AllById.into(), limit: usize::MAX };
        records.for_each(|record| writer.write_record(record))?;
        writer.finish()
    })
}

/// Writes an export. It writes nothing before the first record, so that a refusal leaves stdout empty.
struct ExportWriter<'a> {
    out: &'a mut Output,
    /// Whether the start of the JSON form, up to the opening quote of its string, has been written.
    has_opened_json: bool,
}

impl<'a> ExportWriter<'a> {
    fn new(out: &'a mut Output) -> Self {
        Self { out, has_opened_json: false }
    }

    /// Writes one record as a line of the export. It warns if the line is too long for `braid import` to read back.
    fn write_record(&mut self, record: &str) -> Result<()> {
        if record.len() > EXPORTED_LINE.max {
            let id = StrandSummary::from_record(record)?.id;
            warn(&format!("{id} is over {}, and will not import: shorten it", EXPORTED_LINE.description));
        }

        if !self.out.is_json() {
            return self.out.write_json_line(record);
        }

        self.open_json_once()?;
        // The line is only a piece of the one long JSON string, so it is escaped but gets no quotes of its own.
        let quoted = serde_json::to_string(&format!("{record}\n"))?;
        let without_quotes = &quoted[1..quoted.len() - 1];
        self.out.write_json(without_quotes)
    }

    /// With `--json`, closes the string and the object. An export with no records has to open them first.
    fn finish(mut self) -> Result<()> {
        if self.out.is_json() {
            self.open_json_once()?;
            self.out.write("\"}\n")?;
        }
        Ok(())
    }

    fn open_json_once(&mut self) -> Result<()> {
        if !self.has_opened_json {
            self.out.write("{\"jsonl\":\"")?;
            self.has_opened_json = true;
        }
        Ok(())
    }
}
