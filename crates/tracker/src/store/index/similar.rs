//! Finds the strands whose titles have much in common with a new one. It runs in each `create`, so its work is bounded.

use std::collections::HashMap;

use braid_base::error::Result;
use braid_core::Strand;
use braid_core::search::TitleTerms;
use braid_system::sqlite::parse_json;

use super::late_tables::WORDS;
use super::words::match_any;
use crate::store::Reader;

/// Only this many of a title's keys are looked up. The longest terms come first, and are usually the rarest.
const MAX_KEYS: usize = 6;
/// Of the strands that have a key, only the newest count. A key that has more says little anyway.
const MAX_STRANDS_PER_KEY: u32 = 200;
const MAX_CANDIDATES: usize = 6;

impl Reader<'_> {
    /// The few strands whose titles share the most with these terms, with rare terms counting for more.
    pub fn strands_sharing_title_terms(&self, terms: &TitleTerms) -> Result<Vec<Strand>> {
        self.prepare(&WORDS)?;

        let mut scores: HashMap<i64, f64> = HashMap::new();
        for key in terms.keys().iter().take(MAX_KEYS) {
            let query = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT ?";
            let params = (match_any([key.as_str()]), MAX_STRANDS_PER_KEY);
            let numbers: Vec<i64> = self.sql().all(query, params, |row| row.get(0))?;

            let rarity = (f64::from(MAX_STRANDS_PER_KEY) / numbers.len() as f64).ln_1p();
            for number in numbers {
                *scores.entry(number).or_default() += rarity;
            }
        }

        let mut best_first = Vec::from_iter(scores);
        best_first
            .sort_by(|(number, score), (other, other_score)| other_score.total_cmp(score).then(other.cmp(number)));

        let mut strands = Vec::new();
        for (number, _score) in best_first.into_iter().take(MAX_CANDIDATES) {
            // A strand that this transaction has deleted is still in the full-text index.
            if let Some(record) = self.sql().one::<String>("SELECT json FROM records WHERE n = ?", [number])? {
                strands.push(parse_json(&record)?);
            }
        }
        Ok(strands)
    }
}
