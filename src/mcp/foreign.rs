//! Other people's input schemas, cut down to what every host accepts, and arguments read back by them.
//!
//! What has no portable form (a union, a map, anything recursive) is asked for as JSON text.
//! The owner's node checks the real schema, so a bound that is lost here is still enforced.

use braid_base::text::shortened;
use rmcp::model::JsonObject;
use serde_json::{Value, json};

use super::arguments::TOLERATED;

const LARGEST: usize = 4000;
/// How deep to go and how much to say, in the order tried until a schema is small enough.
const EFFORTS: [(usize, usize); 4] = [(4, 600), (3, 200), (2, 80), (1, 30)];
/// A schema can refer to its own parts over and over.
const MOST_STEPS: usize = 2000;
const SPOKEN: [&str; 9] =
    ["format", "default", "minimum", "maximum", "minLength", "maxLength", "pattern", "minItems", "maxItems"];

pub struct PortableSchema(Shape);

enum Shape {
    Scalar(&'static str, Option<Value>),
    Array(Box<Shape>),
    Object(Vec<Field>),
    Json,
}

struct Field {
    name: String,
    is_required: bool,
    /// Whether null may mean something other than "left out".
    takes_null: bool,
    about: String,
    shape: Shape,
}

impl PortableSchema {
    /// `None` if it needs an argument whose name hosts reject.
    pub fn from_schema(schema: &Value) -> Option<Self> {
        let mut fitted = None;
        for (depth, length) in EFFORTS {
            let mut walk = Walk { root: schema, steps: 0, length };
            let flat = walk.flatten(schema);
            let mut fields = walk.fields(&flat, depth);
            fields.retain(|field| field.is_required || is_plain(&field.name));
            let shape = fields.iter().all(|field| is_plain(&field.name)).then_some(Shape::Object(fields))?;
            if fitted.insert(Self(shape)).0.schema().to_string().len() < LARGEST {
                break;
            }
        }
        fitted
    }

    pub fn to_json(&self) -> JsonObject {
        serde_json::from_value(self.0.schema()).unwrap_or_default()
    }

    pub fn restore_arguments(&self, mut arguments: JsonObject) -> JsonObject {
        if !matches!(&self.0, Shape::Object(fields) if fields.iter().any(|field| field.name == TOLERATED)) {
            arguments.shift_remove(TOLERATED);
        }
        serde_json::from_value(self.0.read(arguments.into())).unwrap_or_default()
    }
}

fn is_plain(name: &str) -> bool {
    (1..=64).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
}

struct Walk<'a> {
    root: &'a Value,
    steps: usize,
    length: usize,
}

impl<'a> Walk<'a> {
    /// The schema, and each that also applies: what it refers to, and the one branch of a union with null.
    fn flatten(&mut self, schema: &'a Value) -> Vec<&'a Value> {
        let (mut flat, mut next) = (vec![schema], 0);
        while let Some(&part) = flat.get(next).filter(|_| self.steps < MOST_STEPS) {
            let target = part["$ref"].as_str().and_then(|to| self.root.pointer(to.strip_prefix('#')?));
            let only = Some(branches(part)).filter(|branches| branches.len() == 1).into_iter().flatten();
            flat.extend(target.into_iter().chain(list(&part["allOf"])).chain(only));
            (self.steps, next) = (self.steps + 1, next + 1);
        }
        flat
    }

    fn fields(&mut self, flat: &[&'a Value], depth: usize) -> Vec<Field> {
        let required: Vec<_> = flat.iter().flat_map(|part| list(&part["required"])).filter_map(Value::as_str).collect();
        let alternatives: Vec<_> =
            flat.iter().flat_map(|part| branches(part)).flat_map(|one| self.flatten(one)).collect();
        let mut fields: Vec<Field> = Vec::new();
        for (name, schema) in
            flat.iter().chain(&alternatives).filter_map(|part| part["properties"].as_object()).flatten()
        {
            if fields.len() < MOST_STEPS && fields.iter().all(|field| field.name != *name) {
                let flat = self.flatten(schema);
                let shape = self.shape(&flat, depth);
                let is_null = |kind: &Value| kind == "null" || list(kind).any(|kind| kind == "null");
                let mut options =
                    flat.iter().flat_map(|part| list(&part["anyOf"]).chain(list(&part["oneOf"])).chain([*part]));
                let takes_null = options.any(|option| is_null(&option["type"]));
                let about = self.about(name, &flat, &shape);
                fields.push(Field {
                    name: name.clone(),
                    takes_null,
                    is_required: required.contains(&name.as_str()),
                    about,
                    shape,
                });
            }
        }
        fields
    }

    fn shape(&mut self, flat: &[&'a Value], depth: usize) -> Shape {
        let choices = choices(flat);
        let is_text = |choices: &[&Value]| !choices.is_empty() && choices.iter().all(|choice| choice.is_string());
        let declared = first(flat, "type");
        let kinds: Vec<_> =
            list(declared).chain([declared]).filter_map(Value::as_str).filter(|kind| *kind != "null").collect();
        let may_nest = depth > 1 && self.steps < MOST_STEPS;
        match kinds[..] {
            _ if is_text(&choices) => Shape::Scalar("string", Some(json!(choices))),
            ["array"] if may_nest => {
                let items = self.flatten(first(flat, "items"));
                match self.shape(&items, depth - 1) {
                    Shape::Json => Shape::Json,
                    items => Shape::Array(items.into()),
                }
            }
            ["object"] | [] if may_nest && flat.iter().all(|part| branches(part).len() < 2) => {
                let fields = self.fields(flat, depth - 1);
                let is_listed = !fields.is_empty() && fields.iter().all(|field| is_plain(&field.name));
                if is_listed { Shape::Object(fields) } else { Shape::Json }
            }
            [kind] => {
                let scalar = ["string", "integer", "number", "boolean"].into_iter().find(|scalar| *scalar == kind);
                scalar.map_or(Shape::Json, |kind| Shape::Scalar(kind, None))
            }
            _ => Shape::Json,
        }
    }

    fn about(&self, name: &str, flat: &[&Value], shape: &Shape) -> String {
        let said =
            ["description", "title"].iter().find_map(|key| first(flat, key).as_str().filter(|text| !text.is_empty()));
        let mut notes: Vec<_> = SPOKEN
            .iter()
            .filter_map(|key| Some(format!("{key} {}", Some(first(flat, key)).filter(|value| !value.is_null())?)))
            .collect();
        match (shape, flat.last()) {
            (Shape::Json, Some(schema)) => notes = vec![format!("as JSON text, by the schema {schema}")],
            (Shape::Scalar(_, None), _) if !choices(flat).is_empty() => {
                notes.push(format!("one of {}", json!(choices(flat))))
            }
            _ => {}
        }
        let notes =
            if notes.is_empty() { String::new() } else { format!(" ({})", shortened(&notes.join(", "), self.length)) };
        shortened(said.unwrap_or(name), self.length) + &notes
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn first<'a>(flat: &[&'a Value], key: &str) -> &'a Value {
    flat.iter().find_map(|part| part.get(key)).unwrap_or(&Value::Null)
}

fn branches(schema: &Value) -> Vec<&Value> {
    list(&schema["anyOf"]).chain(list(&schema["oneOf"])).filter(|branch| branch["type"] != "null").collect()
}

/// The only values allowed, if the schema lists them.
fn choices<'a>(flat: &[&'a Value]) -> Vec<&'a Value> {
    let listed = |schema: &'a Value| {
        Vec::from_iter(list(&schema["enum"]).chain(schema.get("const")).filter(|one| !one.is_null()))
    };
    let united = |schema: &'a Value| {
        let all: Vec<_> = branches(schema).into_iter().map(listed).collect();
        if all.iter().any(Vec::is_empty) { Vec::new() } else { all.concat() }
    };
    flat.iter().flat_map(|part| [listed(part), united(part)]).find(|choices| !choices.is_empty()).unwrap_or_default()
}

impl Shape {
    fn schema(&self) -> Value {
        match self {
            Self::Scalar(kind, None) => json!({ "type": kind }),
            Self::Scalar(kind, Some(choices)) => json!({ "type": kind, "enum": choices }),
            Self::Json => json!({ "type": "string" }),
            Self::Array(items) => json!({ "type": "array", "items": items.schema() }),
            Self::Object(fields) => {
                let mut schema = json!({ "type": "object", "properties": {} });
                for Field { name, about, shape, .. } in fields {
                    schema["properties"][name] = shape.schema();
                    schema["properties"][name]["description"] = json!(about);
                }
                if fields.iter().any(|field| field.is_required) {
                    schema["required"] =
                        fields.iter().filter(|field| field.is_required).map(|field| json!(field.name)).collect();
                }
                schema
            }
        }
    }

    /// Hosts send values of any type as text, and blanks for arguments that they mean to leave out.
    fn read(&self, value: Value) -> Value {
        let is_text = |shape: &Self| matches!(shape, Self::Scalar("string", _));
        let value = match value {
            Value::String(text) if !is_text(self) => serde_json::from_str(&text).unwrap_or(Value::String(text)),
            value => value,
        };
        match (self, value) {
            (Self::Array(shape), Value::Array(items)) => items.into_iter().map(|item| shape.read(item)).collect(),
            (Self::Object(fields), Value::Object(members)) => {
                let read = |(name, value): (String, Value)| {
                    let Some(field) = fields.iter().find(|field| field.name == name) else {
                        return Some((name, value));
                    };
                    let is_blank = (value.is_null() && !field.takes_null)
                        || (value == "" && !matches!(field.shape, Self::Scalar("string", None)));
                    (field.is_required || !is_blank).then(|| (name, field.shape.read(value)))
                };
                members.into_iter().filter_map(read).collect()
            }
            (_, value) => value,
        }
    }
}
