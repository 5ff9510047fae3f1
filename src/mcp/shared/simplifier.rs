//! [`Simplifier`], which reads any JSON Schema as [`Field`]s and [`Shape`]s.
//!
//! Several schemas can apply to one value, through `$ref` and `allOf`. Here they are called that value's *parts*.

use braid_base::text::shortened;
use serde_json::{Value, json};

use super::shape::{Field, Shape};

/// The most parts that are visited in one schema, which could otherwise refer to itself for ever.
const MAX_VISITS: usize = 2000;
const MAX_FIELDS: usize = 2000;
const MAX_NAME_BYTES: usize = 64;

/// Keywords that some hosts reject. They are put in a field's description instead.
const DESCRIBED_KEYWORDS: [&str; 9] =
    ["format", "default", "minimum", "maximum", "minLength", "maxLength", "pattern", "minItems", "maxItems"];

/// How much of a schema to keep.
#[derive(Clone, Copy)]
pub(super) struct Detail {
    /// How many levels of values are spelt out. At 1, any argument that is a list or an object becomes JSON text.
    pub max_depth: usize,
    /// The most bytes of a field's description. The notes that follow it are cut to the same length, separately.
    pub max_description_length: usize,
}

/// One walk over a tool's input schema.
pub(super) struct Simplifier<'a> {
    /// The whole schema, which a `$ref` points into.
    root: &'a Value,
    max_description_length: usize,
    visits: usize,
}

impl<'a> Simplifier<'a> {
    /// The arguments that a tool's input schema declares.
    pub(super) fn simplify_arguments(schema: &'a Value, detail: Detail) -> Vec<Field> {
        let mut simplifier = Self { root: schema, max_description_length: detail.max_description_length, visits: 0 };
        let parts = simplifier.parts_of(schema);
        simplifier.fields_of(&parts, detail.max_depth)
    }

    /// Collects every schema that applies to the same value as `schema`, starting with `schema` itself.
    ///
    /// From each part it follows the `$ref`, the members of `allOf`, and the branch of a union that has only one branch
    /// apart from null. It stops early once [`MAX_VISITS`] is reached.
    fn parts_of(&mut self, schema: &'a Value) -> Vec<&'a Value> {
        let mut parts = vec![schema];
        let mut next_to_visit = 0;
        while next_to_visit < parts.len() && self.visits < MAX_VISITS {
            let part = parts[next_to_visit];
            next_to_visit += 1;
            self.visits += 1;

            if let Some(target) = self.resolve_reference(part) {
                parts.push(target);
            }
            parts.extend(items_of(&part["allOf"]));
            if let [only_branch] = non_null_branches(part)[..] {
                parts.push(only_branch);
            }
        }
        parts
    }

    /// What a schema's `$ref` points at, if it has one that points into the same document.
    fn resolve_reference(&self, schema: &Value) -> Option<&'a Value> {
        let reference = schema["$ref"].as_str()?;
        let pointer = reference.strip_prefix('#')?;
        self.root.pointer(pointer)
    }

    /// The fields of the object that `parts` describe. If a name is declared more than once, the first is used.
    ///
    /// The fields of each branch of a union are included too. A branch's own `required` is ignored, since another
    /// branch may be the one that applies.
    fn fields_of(&mut self, parts: &[&'a Value], depth_left: usize) -> Vec<Field> {
        let mut parts_and_branches = parts.to_vec();
        for part in parts {
            for branch in non_null_branches(part) {
                parts_and_branches.extend(self.parts_of(branch));
            }
        }
        let required: Vec<&Value> = parts.iter().flat_map(|part| items_of(&part["required"])).collect();

        let mut fields: Vec<Field> = Vec::new();
        for part in parts_and_branches {
            let Some(properties) = part["properties"].as_object() else {
                continue;
            };
            for (name, schema) in properties {
                if fields.len() >= MAX_FIELDS || fields.iter().any(|field| field.name == *name) {
                    continue;
                }
                let mut field = self.optional_field(name, schema, depth_left);
                field.is_required = required.iter().any(|required_name| *required_name == name);
                fields.push(field);
            }
        }
        fields
    }

    /// Builds the field for one property. It is marked as optional, because only the enclosing object says what is
    /// required.
    fn optional_field(&mut self, name: &str, schema: &'a Value, depth_left: usize) -> Field {
        let parts = self.parts_of(schema);
        let shape = self.shape_of(&parts, depth_left);
        Field {
            name: name.to_owned(),
            description: self.describe(name, &parts, &shape),
            shape,
            is_required: false,
            is_nullable: parts.iter().any(|part| allows_null(part)),
        }
    }

    /// The shape of the value that `parts` describe, or [`Shape::JsonText`] if no other shape fits.
    ///
    /// `depth_left` counts this value's own level, so at 1 a list or an object becomes JSON text.
    fn shape_of(&mut self, parts: &[&'a Value], depth_left: usize) -> Shape {
        let choices = choices_of(parts);
        if !choices.is_empty() && choices.iter().all(|choice| choice.is_string()) {
            return Shape::Choice(choices.into_iter().cloned().collect());
        }

        let mut types = type_names(first_keyword(parts, "type"));
        types.retain(|name| *name != "null");
        let may_nest = depth_left > 1 && self.visits < MAX_VISITS;
        match types[..] {
            ["string"] => Shape::Text,
            ["integer"] => Shape::Integer,
            ["number"] => Shape::Number,
            ["boolean"] => Shape::Boolean,
            ["array"] if may_nest => self.array_shape(parts, depth_left - 1),
            // A schema with no `type` is treated as describing an object.
            ["object"] | [] if may_nest => self.object_shape(parts, depth_left - 1),
            _ => Shape::JsonText,
        }
    }

    /// The shape of a list. If its items would be JSON text, the whole list is asked for as one JSON text instead.
    fn array_shape(&mut self, parts: &[&'a Value], depth_left: usize) -> Shape {
        let item_parts = self.parts_of(first_keyword(parts, "items"));
        match self.shape_of(&item_parts, depth_left) {
            Shape::JsonText => Shape::JsonText,
            item_shape => Shape::Array(Box::new(item_shape)),
        }
    }

    /// The shape of an object, given all the schemas that apply to it.
    ///
    /// It falls back to asking for a string that contains JSON if the object is a union, has no named fields (as a map
    /// has none), or has a field whose name hosts reject.
    fn object_shape(&mut self, parts: &[&'a Value], depth_left: usize) -> Shape {
        let is_union = parts.iter().any(|part| non_null_branches(part).len() > 1);
        if is_union {
            return Shape::JsonText;
        }

        let fields = self.fields_of(parts, depth_left);
        if fields.is_empty() || fields.iter().any(|field| !is_portable_name(&field.name)) {
            return Shape::JsonText;
        }
        Shape::Object(fields)
    }

    /// A field's own description, or else its title or name, followed by notes on what its shape leaves out.
    fn describe(&self, name: &str, parts: &[&Value], shape: &Shape) -> String {
        let own_text = first_text(parts, "description").or_else(|| first_text(parts, "title")).unwrap_or(name);
        let description = shortened(own_text, self.max_description_length);

        let notes = constraint_notes(parts, shape);
        if notes.is_empty() {
            return description;
        }
        format!("{description} ({})", shortened(&notes.join(", "), self.max_description_length))
    }
}

/// Whether every host accepts this as the name of an argument.
pub(super) fn is_portable_name(name: &str) -> bool {
    let is_allowed = |character: char| character.is_ascii_alphanumeric() || "_.-".contains(character);
    !name.is_empty() && name.len() <= MAX_NAME_BYTES && name.chars().all(is_allowed)
}

/// Notes for a field's description, such as `minimum 1`, on the constraints that its `shape` cannot express.
fn constraint_notes(parts: &[&Value], shape: &Shape) -> Vec<String> {
    // JSON text expresses nothing, so the note quotes a whole schema. It quotes the last part, because the first may be
    // only a `$ref` that leads to it.
    if let Shape::JsonText = shape
        && let Some(schema) = parts.last()
    {
        return vec![format!("as JSON text, by the schema {schema}")];
    }

    let mut notes = Vec::new();
    for keyword in DESCRIBED_KEYWORDS {
        let value = first_keyword(parts, keyword);
        if !value.is_null() {
            notes.push(format!("{keyword} {value}"));
        }
    }

    // A `Shape::Choice` publishes its choices as an `enum`, but holds only strings. Other choices go in a note.
    if matches!(shape, Shape::Text | Shape::Integer | Shape::Number | Shape::Boolean) {
        let choices = choices_of(parts);
        if !choices.is_empty() {
            notes.push(format!("one of {}", json!(choices)));
        }
    }
    notes
}

/// The items of a JSON array. Any other value has none.
fn items_of(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        _ => &[],
    }
}

/// The value of a keyword in the first part that has it, or else null.
fn first_keyword<'a>(parts: &[&'a Value], keyword: &str) -> &'a Value {
    parts.iter().find_map(|part| part.get(keyword)).unwrap_or(&Value::Null)
}

/// What [`first_keyword`] finds, if that is a string that is not empty.
fn first_text<'a>(parts: &[&'a Value], keyword: &str) -> Option<&'a str> {
    first_keyword(parts, keyword).as_str().filter(|text| !text.is_empty())
}

/// The names in the value of a `type` keyword, which is one name or a list of them.
fn type_names(declared: &Value) -> Vec<&str> {
    match declared {
        Value::String(name) => vec![name],
        list => items_of(list).iter().filter_map(Value::as_str).collect(),
    }
}

/// The branches of a schema's `anyOf` and `oneOf`.
fn branches(schema: &Value) -> impl Iterator<Item = &Value> {
    items_of(&schema["anyOf"]).iter().chain(items_of(&schema["oneOf"]))
}

fn non_null_branches(schema: &Value) -> Vec<&Value> {
    branches(schema).filter(|branch| branch["type"] != "null").collect()
}

/// Whether a schema, or one of its branches, has null among its types.
fn allows_null(schema: &Value) -> bool {
    let has_null_type = |schema: &Value| type_names(&schema["type"]).contains(&"null");
    has_null_type(schema) || branches(schema).any(has_null_type)
}

/// The only values allowed, from the first part that lists them. Empty if none does.
fn choices_of<'a>(parts: &[&'a Value]) -> Vec<&'a Value> {
    for part in parts {
        let own_choices = listed_choices(part);
        if !own_choices.is_empty() {
            return own_choices;
        }
        let branch_choices = choices_of_branches(part);
        if !branch_choices.is_empty() {
            return branch_choices;
        }
    }
    Vec::new()
}

/// The values in a schema's `enum` and `const`, apart from null.
fn listed_choices(schema: &Value) -> Vec<&Value> {
    let mut choices: Vec<&Value> = items_of(&schema["enum"]).iter().collect();
    choices.push(&schema["const"]);
    choices.retain(|choice| !choice.is_null());
    choices
}

/// The values that the branches of a union list. Empty if any branch lists none, since that branch allows others.
fn choices_of_branches(schema: &Value) -> Vec<&Value> {
    let mut choices = Vec::new();
    for branch in non_null_branches(schema) {
        let branch_choices = listed_choices(branch);
        if branch_choices.is_empty() {
            return Vec::new();
        }
        choices.extend(branch_choices);
    }
    choices
}
