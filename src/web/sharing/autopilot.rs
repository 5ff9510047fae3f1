//! The Autopilot panel, which shows what decides whether a call runs, and the action that changes a capability's terms.

use braid_base::error::{Result, UserError};
use braid_share::ops::capabilities::{CapabilityView, Details};
use braid_share::ops::publish::TermsView;
use braid_share::{Drift, Mailer, Mode};
use maud::{Markup, html};

use super::actions::outcome_with_warnings;
use super::terms::{changed_terms, mode_choices};
use crate::web::action::{AGREEMENT_FIELD, ActionOutcome, Question};
use crate::web::fields::{Fields, url_with_id};
use crate::web::markup::{
    ButtonStyle, Choice, action_button, action_form, agreement_field, one_line, original_value, relative_time, select,
    text_input,
};
use crate::web::server::WebServer;

const TERM_FIELDS: [&str; 3] = ["access", "mode", "limit"];

/// Shows whether a call would run, whether the owner allows calls to a remote server, and the terms of sharing.
///
/// `siblings` are the other capabilities of the same server.
pub(super) fn autopilot_panel(
    mailer: &Mailer,
    details: &Details,
    siblings: &[CapabilityView],
    audiences: &[Choice],
) -> Result<Markup> {
    let capability = &details.capability;
    let obstacles = obstacles(mailer, details)?;
    let mut twins = siblings.iter().filter(|other| other.published && other.tool == capability.tool);

    Ok(html! {
        section.panel #autopilot aria-label="Autopilot" {
            h2 { "Autopilot" }
            div #readiness {
                @if obstacles.is_empty() {
                    p { span.state.good { "Ready to run" } }
                    @if let Some(time) = &details.server.discovered_at {
                        small { "Its tool was last discovered " (relative_time(time)) ". Each call checks it again." }
                    }
                }
                @for obstacle in &obstacles {
                    p { span.state.warn { (one_line(obstacle)) } }
                }
            }
            @if details.server.url.is_some() { (consent_control(details)) }
            @if let Some(twin) = twins.next() {
                p.note {
                    "The same tool is shared as " a href=(url_with_id("/capability", &twin.id)) { (one_line(&twin.name)) }
                    ", for " (twin.terms) ". Change those terms there."
                }
            }
            @if capability.published { (terms_form(capability, audiences)) }
        }
    })
}

/// All that is known to keep a call from running now.
fn obstacles(mailer: &Mailer, details: &Details) -> Result<Vec<String>> {
    let node = &mailer.node;
    let capability = &details.capability;
    let mut obstacles: Vec<String> = details.missing.iter().map(|missing| format!("Needs {}", missing.what)).collect();

    match capability.drift {
        Some(Drift::Changed) => obstacles.push("Its tool has changed. Calls are refused until you accept that".into()),
        Some(Drift::Gone) => obstacles.push("Its tool has gone from the server, so calls are refused".into()),
        None => {
            if let Some(trouble) = node.trouble_since_discovery(&capability.id)? {
                obstacles.push(format!("Its last call did not run: {trouble}. Discover tools to look again"));
            }
        }
    }

    if !capability.published {
        obstacles.push("Not shared, so nobody can call it".into());
    } else if capability.terms.mode == Mode::Off {
        obstacles.push("Its mode is off, so calls are denied".into());
    } else if !node.is_running() {
        obstacles.push("Calls wait until this node is running".into());
    } else if mailer.offline_cause()?.is_some() {
        obstacles.push("No call can arrive until this node's relay can be reached".into());
    }
    Ok(obstacles)
}

/// Whether calls may go to the remote server, and the button that changes that.
fn consent_control(details: &Details) -> Markup {
    let id = &details.capability.id;
    html! {
        div #consent {
            @if details.server.allowed {
                p.quiet { "Calls may go to this remote server, for all its capabilities." }
                (action_button("/capability/revoke", id, ButtonStyle::Plain, "Revoke remote server"))
            } @else {
                p.quiet { "No call goes to this remote server until you allow it." }
                (action_button("/capability/allow", id, ButtonStyle::Primary, "Allow remote server"))
            }
        }
    }
}

/// The form that changes who may call, the mode, and the limit. It records each value as it is now, so that saving
/// writes only those that the person changed.
fn terms_form(capability: &CapabilityView, audiences: &[Choice]) -> Markup {
    let [access, mode, limit] = field_values(&capability.terms);
    // Only a shell can name several contacts, and then the list needs that choice too.
    let mut audiences = audiences.to_vec();
    if access.contains(',') {
        audiences.push(Choice::new(&access, format!("Only {}", capability.terms.audience())));
    }

    let content = html! {
        (agreement_field())
        (select("Who may call", "access", &access, &audiences))
        (original_value("access", &access))
        (select("Mode", "mode", &mode, &mode_choices()))
        (original_value("mode", &mode))
        (text_input("Limit for each person", "limit", &limit, "N/hour or N/day"))
        (original_value("limit", &limit))
        div.actions { button { "Save" } }
    };
    action_form("/capability/terms", &capability.id, "fields", content)
}

/// The values of [`TERM_FIELDS`].
fn field_values(terms: &TermsView) -> [String; 3] {
    [terms.access.to_string(), terms.mode.to_string(), terms.limit.to_string()]
}

/// Asks first if any term is no longer what the form showed. A wider mode that was meant for one person must not go to
/// everyone.
pub(in crate::web) fn ask_about_newer_terms(server: &WebServer, form: &Fields) -> Result<Option<Question>> {
    let terms = server.node()?.capability_details(form.text("id"))?.capability.terms;
    let mut fields = TERM_FIELDS.into_iter().zip(field_values(&terms));
    let is_as_shown = fields.all(|(name, value)| form.original(name) == Some(&value));
    if is_as_shown || !form.has(AGREEMENT_FIELD) {
        return Ok(None);
    }
    let text = format!("Its terms were changed meanwhile, and it is now for {terms}. Your changes go on top of those.");
    Ok(Question::unless_agreed(text, form))
}

/// Changes who may call a capability, in which mode, and how often.
pub(in crate::web) fn set_terms(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    let has_erased_limit = form.original("limit").is_some() && form.non_blank("limit").is_none();
    if has_erased_limit {
        return Err(
            UserError::new("nothing was saved: \"Limit for each person\" is blank").hint("give N/hour or N/day")
        );
    }
    let changes = changed_terms(form)?;
    if changes.is_empty() {
        return Ok(ActionOutcome::no_change());
    }

    let saved = server.node()?.set_terms(form.text("id"), &changes)?;
    let capability = &saved.value.capability;
    let message = if capability.published {
        format!("Saved. It is for {}", capability.terms)
    } else {
        "It is not shared, so these terms apply only once it is".to_owned()
    };
    Ok(outcome_with_warnings(&message, &saved.warnings))
}
