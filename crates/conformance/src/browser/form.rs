//! Fills in a form by the labels that a person would read, and works out what a browser would send for it.

use std::ptr;

use super::html::Element;

const CONTROLS: [&str; 2] = ["input", "select"];

/// What a person enters in one control of a form.
pub struct Entry {
    /// The first words of the control's label.
    pub label: String,
    /// The text to type, or the value to choose. A checkbox is ticked, whatever this is.
    pub value: String,
}

/// The names and values that a browser would send for `form`, once a person has filled in the `entries`. Controls that
/// have no entry keep their defaults.
pub fn fields_to_send(form: &Element, entries: &[Entry]) -> Vec<(String, String)> {
    let entered: Vec<_> = entries.iter().map(|entry| (labelled_control(form, &entry.label), &entry.value)).collect();

    let mut fields = Vec::new();
    for control in form.find_all(&CONTROLS) {
        let Some(name) = control.attribute("name") else { continue };
        let entry = entered.iter().find(|(entered_control, _)| ptr::eq(*entered_control, control));
        let entered_value = entry.map(|(_, value)| value.as_str());
        if let Some(value) = value_to_send(control, entered_value) {
            fields.push((name.to_owned(), value));
        }
    }
    fields
}

/// The control inside the first label that starts with `words`.
fn labelled_control<'a>(form: &'a Element, words: &str) -> &'a Element {
    let labels = form.find_all(&["label"]);
    // The spaces make sure that only whole words match: `tool1` must not find `tool12`.
    let label = labels.iter().find(|label| format!("{} ", label.text()).starts_with(&format!("{words} ")));
    let label = label.unwrap_or_else(|| panic!("the form has no label that starts with {words:?}: {}", form.text()));

    let controls = label.find_all(&CONTROLS);
    controls.first().unwrap_or_else(|| panic!("the label {words:?} holds no control"))
}

/// The value that a control sends. Returns `None` for a checkbox that is not ticked, which sends nothing.
fn value_to_send(control: &Element, entered_value: Option<&str>) -> Option<String> {
    if control.name == "select" {
        return Some(chosen_value(control, entered_value));
    }
    if control.attribute("type") == Some("checkbox") {
        let is_ticked = entered_value.is_some() || control.attribute("checked").is_some();
        return is_ticked.then(|| control.attribute("value").unwrap_or("on").to_owned());
    }
    Some(entered_value.or(control.attribute("value")).unwrap_or_default().to_owned())
}

/// The value of the option that was entered, or else of the one that is selected, or else of the first.
fn chosen_value(select: &Element, entered_value: Option<&str>) -> String {
    let options = select.find_all(&["option"]);
    let chosen = match entered_value {
        Some(value) => options.iter().find(|option| option_value(option) == value),
        None => options.iter().find(|option| option.attribute("selected").is_some()).or(options.first()),
    };
    option_value(chosen.unwrap_or_else(|| panic!("{entered_value:?} is not among the choices: {}", select.text())))
}

fn option_value(option: &Element) -> String {
    option.attribute("value").map_or_else(|| option.text(), str::to_owned)
}
