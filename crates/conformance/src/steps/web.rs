//! Steps that start `braid ui`, and use its pages.

use cucumber::gherkin::Step;
use cucumber::{given, then, when};

use super::arguments::Optional;
use crate::browser::{Browser, Entry};
use crate::world::World;

fn browser(world: &mut World) -> &mut Browser {
    world.assert_no_unexpected_failure();
    world.browser.as_mut().expect("an open web client")
}

#[given(regex = r"^([a-z]+) has opened the web client$")]
async fn open_web_client(world: &mut World, name: String) {
    world.switch_to(&name).await;
    let words = world.expand_command_line("braid ui --listen 127.0.0.1:0 --no-browser");
    let command = world.machine().command(&words);
    world.browser = Some(Browser::open(command, world.secrets.clone()).await);
}

#[when(regex = r#"^I follow the link "([^"]+)"$"#)]
async fn follow_link(world: &mut World, words: String) {
    browser(world).follow_link(&words).await;
}

/// Submits a form. Each row of the table, if there is one, has a control's label and the value to enter there.
#[when(regex = r#"^I press "([^"]+)"(?: under "([^"]+)")?(?:, with:)?$"#)]
async fn press_button(world: &mut World, step: &Step, button: String, heading: Optional<String>) {
    let mut entries = Vec::new();
    if let Some(table) = &step.table {
        for row in &table.rows {
            entries.push(Entry { label: row[0].clone(), value: row[1].clone() });
        }
    }
    browser(world).press(&button, heading.text(), &entries).await;
}

#[then(regex = r#"^the page (contains|lacks) "([^"]+)"$"#)]
fn check_page(world: &mut World, verb: String, words: String) {
    let text = browser(world).page_text();
    assert_eq!(text.contains(&words), verb == "contains", "the page is: {text}");
}
