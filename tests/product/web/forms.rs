//! What the forms of `braid ui` do, and how their warnings reach the page.
//!
//! The page's script submits a form with `Accept: application/json`. A browser with no script accepts HTML.

use assert_cmd::assert::OutputAssertExt;
use serde_json::json;

use super::ui::Ui;
use crate::support::{BRAID, Project, ReservedPort, assert_mentions};

#[test]
fn a_sharing_forms_warnings_reach_the_page_with_or_without_the_script() {
    let project = Project::with_skein();
    let closed_port = ReservedPort::new();
    project.init_node("ada", &closed_port.relay_url());
    let id = project.run(&["capability", "add", "tracker", "--", BRAID, "mcp"]);
    project.run(&["mcp", "discover", &id]);
    project.run(&["mcp", "pin", &id, "braid_ready"]);
    project.run(&["share", "tools", &id, "braid_ready", "braid_close"]);
    let ui = Ui::start(&project);
    let cookie = ui.log_in();
    let form = format!("id={id}");
    let warnings = ["still on offer from the same server: braid_close", "working offline"];

    // The script gets them in the response.
    let response = ui.post("/capability/withdraw", &[("Cookie", &cookie), ("Accept", "application/json")], &form);
    assert_mentions(&response.text, &warnings);

    // With no script, they are on the next page, and on no later one.
    let response = ui.post("/capability/withdraw", &[("Cookie", &cookie), ("Accept", "text/html")], &form);
    assert_eq!(response.status(), 303);
    let next_page = ui.get("/capabilities", &[("Cookie", &cookie)]);
    assert_mentions(&next_page.text, &warnings);
    let later_page = ui.get("/capabilities", &[("Cookie", &cookie)]);
    assert!(!later_page.text.contains(warnings[0]));
}

#[test]
fn a_warning_reaches_the_page_whether_a_change_or_a_query_gave_it() {
    let project = Project::with_skein();
    let blocker = project.run(&["create", "Dig"]);
    let blocked = project.run(&["create", "Sow", "--blocked-by", &blocker]);
    project.run(&["claim", &blocker]);
    project.braid(&["claim", &blocker, "--steal"]).env("BRAID_AUTHOR", "zoe").assert().success();
    let ui = Ui::start(&project);
    let cookie = ui.log_in();

    let form = format!("id={blocked}");
    let change = ui.post("/strand/close", &[("Cookie", &cookie), ("Accept", "application/json")], &form);
    assert_mentions(&change.text, &["still blocked by"]);

    let query = ui.get(&format!("/history?id={blocker}"), &[("Cookie", &cookie)]);
    assert_mentions(&query.text, &["was lost to zoe"]);
}

#[test]
fn the_edit_form_removes_a_label_that_holds_a_comma() {
    let project = Project::with_skein();
    let id = project.run(&["create", "Dig", "-l", "a,b", "-l", "ui"]);
    let ui = Ui::start(&project);
    let cookie = ui.log_in();

    // `was_labels` is what the field held when the form was shown, and `labels` is what it holds now.
    ui.post("/strand/update", &[("Cookie", &cookie)], &format!("id={id}&was_labels=a,b,+ui&labels=ui"));

    assert_eq!(project.run_json(&["show", &id])["labels"], json!(["ui"]));
}

#[test]
fn pages_name_the_holding_agent_and_a_form_is_not_the_agent_that_started_the_server() {
    let project = Project::with_strands([json!({"id": "a", "title": "A"})]);
    project.braid(&["claim", "a"]).env("CLAUDECODE", "1").assert().success();
    let ui = Ui::spawn(project.braid(&["ui", "--no-browser"]).env("CLAUDECODE", "1"));
    let cookie = ui.log_in();

    for path in ["/", "/strand?id=a"] {
        assert_mentions(&ui.get(path, &[("Cookie", &cookie)]).text, &["claude-code@", "lease ends"]);
    }
    assert_mentions(&ui.get("/history?id=a", &[("Cookie", &cookie)]).text, &["(claude-code@"]);

    let change = ui.post("/strand/release", &[("Cookie", &cookie), ("Accept", "application/json")], "id=a");
    assert_mentions(&change.text, &["held by tester (claude-code@"]);
}
