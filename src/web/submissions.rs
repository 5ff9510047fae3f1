//! [`Submissions`] remembers the forms that were sent lately, so that sending one again does not do its work twice.
//!
//! A person whose form got no reply cannot know whether it was saved. They will send it again, perhaps with more in it.

use std::collections::VecDeque;
use std::sync::Arc;

use braid_base::error::Result;
use parking_lot::Mutex;

use super::action::{ActionOutcome, Answer, Question};
use super::fields::Fields;

/// The field that has a form's key, which is new each time that the form is shown. A form that adds something has one.
pub(super) const KEY_FIELD: &str = "once";

const MAX_REMEMBERED: usize = 32;

/// A form that succeeded, and what it was answered.
struct Submission {
    form: Fields,
    outcome: ActionOutcome,
}

impl Submission {
    fn question_before_adding_another(&self, form: &Fields) -> Option<Question> {
        let added = self.outcome.added.as_ref()?;
        Question::unless_agreed(format!("Your earlier try was saved as {added}, and this adds another."), form)
    }
}

/// The last success of the form with some key. It is locked while such a form is being acted on.
type Slot = Arc<Mutex<Option<Submission>>>;

/// The latest forms that had a key, oldest first.
#[derive(Default)]
pub(super) struct Submissions(Mutex<VecDeque<(String, Slot)>>);

impl Submissions {
    /// Runs a form's action, unless the very same form has succeeded before. Then it gives the same answer again.
    ///
    /// If the form has succeeded with other values, only what has been changed since counts as an edit. If it added
    /// something then, the person is asked before it adds another.
    pub(super) fn run_once(&self, form: &Fields, run: impl FnOnce(&Fields) -> Result<Answer>) -> Result<Answer> {
        let Some(key) = form.non_blank(KEY_FIELD) else {
            return run(form);
        };
        let slot = self.slot_for(key);
        let mut earlier = slot.lock();

        let mut answer = match &*earlier {
            None => run(form)?,
            Some(earlier) if earlier.form == *form => return Ok(Answer::Done(earlier.outcome.clone())),
            Some(earlier) => match earlier.question_before_adding_another(form) {
                Some(question) => Answer::Ask(question),
                None => run(&form.rebased_on(&earlier.form))?,
            },
        };
        if let Answer::Done(outcome) = &mut answer {
            if earlier.is_some() {
                outcome.warnings.push("Your earlier try had been saved too".to_owned());
            }
            *earlier = Some(Submission { form: form.clone(), outcome: outcome.clone() });
        }
        Ok(answer)
    }

    fn slot_for(&self, key: String) -> Slot {
        let mut slots = self.0.lock();
        if let Some((_, slot)) = slots.iter().find(|(known_key, _)| *known_key == key) {
            return slot.clone();
        }

        if slots.len() == MAX_REMEMBERED {
            slots.pop_front();
        }
        let slot = Slot::default();
        slots.push_back((key, slot.clone()));
        slot
    }
}
