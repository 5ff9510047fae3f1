//! Warnings that many strands of one import may share, each given once.

use std::collections::BTreeMap;

use braid_base::error::{ENOUGH_TO_NAME, counted, list_first_few};

use crate::StrandId;

#[derive(Debug, Default)]
pub struct Remarks(BTreeMap<String, Subjects>);

#[derive(Debug, Default)]
struct Subjects {
    count: usize,
    first: Vec<StrandId>,
}

impl Remarks {
    pub fn add(&mut self, id: &StrandId, remark: impl Into<String>) {
        let subjects = self.0.entry(remark.into()).or_default();
        subjects.count += 1;
        if subjects.first.len() < ENOUGH_TO_NAME {
            subjects.first.push(id.clone());
        }
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(remark, subjects)| {
            format!("{} ({}): {remark}", counted(subjects.count, "strand"), list_first_few(&subjects.first))
        })
    }
}
