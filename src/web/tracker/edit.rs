//! The forms that make and change a strand, and what each action does.

use braid_base::error::{Result, UserError};
use braid_core::{IssueType, Status, Strand, StrandId, merge_prose};
use braid_tracker::ops::claim::Release;
use braid_tracker::ops::deps::{DepAdd, DepRemove, EdgeEnds};
use braid_tracker::ops::edit::{AddComment, Create, ProseFields, Update};
use braid_tracker::ops::history::{Field, Restore};
use braid_tracker::ops::lifecycle::{Close, Defer, IdList, Reopen, Undefer};
use braid_tracker::ops::{Edit, Mutation, SyncStatus, View};
use maud::{Markup, html};

use super::PRIORITIES;
use crate::web::form::link;
use crate::web::parts::{choices, form, hidden, input, plain, select, titled};
use crate::web::{Done, Form, Page, WebServer};

pub fn new_page(view: &View<'_>, _: &Form) -> Result<Page> {
    let blank = Strand::new(
        StrandId::try_from("new".to_owned())?,
        String::new(),
        String::new(),
        braid_core::Time::at(view.now)?,
    );
    let body = html! { h1 { "New strand" } (form("/strand/create", "", "fields panel", fields(&blank, true))) };
    Ok(Page { title: "New strand".to_owned(), tab: "/", body })
}

pub fn edit_page(view: &View<'_>, query: &Form) -> Result<Page> {
    let strand = view.resolve(query.get("id"))?;
    let body = html! { h1 { "Edit " code { (plain(&strand.id)) } } (form("/strand/update", &strand.id, "fields panel", fields(&strand, false))) };
    Ok(Page { title: format!("Edit {}", strand.id), tab: "/", body })
}

/// Each field goes with what it held at first, so that saving can tell what the person changed.
fn fields(strand: &Strand, is_new: bool) -> Markup {
    // A browser drops the line ends from a one-line field.
    let line = |label, name: &str, value: &str, example| {
        let value = value.replace(['\r', '\n'], "");
        html! { (input(label, name, &value, example)) (hidden(&format!("was_{name}"), value)) }
    };
    let pick = |label, name: &str, value: &str, choices: &[_]| html! { (select(label, name, value, choices)) (hidden(&format!("was_{name}"), value)) };
    html! {
        (line("Title", "title", &strand.title, "What needs doing"))
        div.grid {
            @if !is_new { (pick("Status", "status", &strand.status, &choices(Status::KNOWN))) }
            (pick("Type", "type", &strand.issue_type, &choices(IssueType::KNOWN)))
            (pick("Priority", "priority", &strand.priority.to_string(), &PRIORITIES))
            (line("Assignee", "assignee", &strand.assignee, "Nobody"))
        }
        div.grid {
            (line("Labels", "labels", &Vec::from_iter(strand.labels.iter().cloned()).join(", "), "With commas between"))
            @if is_new {
                (input("Parent", "parent", "", "An epic's id")) (input("Blocked by", "blocked_by", "", "Ids, with commas between"))
            } @else {
                (line("Elsewhere", "external_ref", &strand.external_ref, "A link or ticket"))
            }
        }
        @for (name, text) in strand.prose() {
            // A browser drops a newline that starts a text area, so there is one to drop.
            label { span { (titled(name)) } textarea name=(name) rows=(if name == "description" { 7 } else { 3 }) { "\n" (text) } }
            (hidden(&format!("was_{name}"), text))
        }
        div.actions {
            button.primary { @if is_new { "Create strand" } @else { "Save changes" } }
            a.button href=(if is_new { "/".to_owned() } else { link("/strand", &strand.id) }) { "Cancel" }
            span.quiet { "Prose is Markdown. Ctrl+Enter saves." }
        }
    }
}

pub fn act(ui: &WebServer, action: &str, form: &Form) -> Result<Done> {
    // A write may have to wait for another process, and the pages must not wait with it.
    let mut session = ui.session()?.opener().open()?;
    let saved = session.edit(|edit| apply(edit, action, form))?.confirm()?;
    let has_server = session.read(|view| Ok(view.has_sync_server()))?;
    let offline = (has_server && saved.sync == SyncStatus::Offline)
        .then(|| "Offline: it is saved here, and will be sent later".to_owned());
    Ok(Done { warnings: saved.warnings.into_iter().chain(offline).collect(), ..saved.result })
}

fn apply(edit: &mut Edit<'_, '_>, action: &str, form: &Form) -> Result<Done> {
    let (id, target) = (form.get("id").to_owned(), form.get("target").to_owned());
    let ids = IdList { ids: vec![id.clone()] };
    let said = match action {
        "create" => {
            return create(form)?.apply(edit).map(|strand| Done::new("Created").then(link("/strand", &strand.id)));
        }
        "update" => return update(edit, form).map(|said| Done::new(said).then(link("/strand", &id))),
        "comment" => AddComment { id, text: form.get("text").to_owned() }.apply(edit).map(|_| "Commented"),
        "close" => Close { ids, reason: form.filled("reason"), force: form.find("force").is_some() }
            .apply(edit)
            .map(|_| "Closed"),
        "reopen" => Reopen { ids }.apply(edit).map(|_| "Reopened"),
        "defer" => Defer { ids, until: form.filled("until") }.apply(edit).map(|_| "Deferred"),
        "undefer" => Undefer { ids }.apply(edit).map(|_| "Woken"),
        "release" => Release { ids, force: true }.apply(edit).map(|_| "Released"),
        "link" => {
            let (id, target) = if form.get("way") == "in" { (target, id) } else { (id, target) };
            DepAdd { ends: EdgeEnds { id, target }, r#type: form.parsed("type")? }.apply(edit).map(|_| "Edge added")
        }
        "unlink" => DepRemove { ends: EdgeEnds { id, target }, r#type: form.parsed("type")? }
            .apply(edit)
            .map(|_| "Edge removed"),
        "restore" => {
            let fields = form.all("field").iter().map(|name| Field::parse(name)).collect::<Result<_>>()?;
            Restore { id, to: form.get("to").to_owned(), fields }.apply(edit).map(|_| "Restored")
        }
        _ => Err(UserError::not_found("there is no such action")),
    };
    said.map(Done::new)
}

fn prose(form: &Form) -> ProseFields {
    let [description, design, acceptance_criteria, notes] = Strand::PROSE_FIELDS.map(|name| form.changed(name));
    ProseFields { description, design, acceptance_criteria, notes }
}

fn create(form: &Form) -> Result<Create> {
    Ok(Create {
        title: form.get("title").trim().to_owned(),
        prose: prose(form),
        r#type: form.parsed("type")?,
        priority: form.parsed("priority")?,
        labels: form.list("labels"),
        slug: None,
        assignee: form.filled("assignee"),
        deps: Vec::new(),
        parent: form.filled("parent"),
        blocked_by: form.list("blocked_by"),
    })
}

/// Writes only what the person changed. Lines that someone else changed meanwhile, in the same text, stay too.
fn update(edit: &mut Edit<'_, '_>, form: &Form) -> Result<&'static str> {
    let (now, mut prose) = (edit.view().resolve(form.get("id"))?, prose(form));
    for (theirs, (name, present)) in prose.fields_mut().into_iter().zip(now.prose()) {
        let (was, present) = (form.find(&format!("was_{name}")), present.replace("\r\n", "\n"));
        if let Some((text, was)) = theirs.as_mut().zip(was).filter(|(_, was)| *was != present) {
            *text = merge_prose(was, &present, text)?;
            edit.warn([format!("{} was changed meanwhile, and both sets of lines are kept", titled(name))]);
        }
    }
    let scalars = [
        ("title", now.title.as_str()),
        ("status", &now.status),
        ("type", &now.issue_type),
        ("priority", &now.priority.to_string()),
        ("assignee", &now.assignee),
        ("external_ref", &now.external_ref),
    ];
    for (name, present) in scalars.into_iter().filter(|(name, _)| form.changed(name).is_some()) {
        let was_rewritten =
            form.find(&format!("was_{name}")).is_some_and(|was| was != present.replace(['\r', '\n'], ""));
        edit.warn(
            was_rewritten.then(|| {
                format!("{} was changed meanwhile. Yours replaces it, and the history has both", titled(name))
            }),
        );
    }
    let (labels, had) = (form.list("labels"), form.list("was_labels"));
    let lacking =
        |from: &[String], other: &[String]| from.iter().filter(|label| !other.contains(label)).cloned().collect();
    // The field shows a label with a comma as several. Taking out any of those removes it.
    let removed: Vec<String> = lacking(&had, &labels);
    let is_removed = |label: &&String| label.split(',').any(|part| removed.iter().any(|gone| gone == part.trim()));
    let line = |name| form.changed(name).map(|text| text.trim().to_owned());
    let mut update = Update {
        id: now.id.to_string(),
        title: line("title"),
        prose,
        append_notes: None,
        status: line("status").map(|text| text.parse()).transpose()?,
        priority: line("priority").map(|text| text.parse()).transpose()?,
        r#type: line("type").map(|text| text.parse()).transpose()?,
        assignee: line("assignee"),
        external_ref: line("external_ref"),
        add_labels: lacking(&labels, &had),
        remove_labels: now.labels.iter().filter(is_removed).cloned().collect(),
        clear: Vec::new(),
    };
    if update.has_no_changes() { Ok("Nothing was changed") } else { update.apply(edit).map(|_| "Saved") }
}
