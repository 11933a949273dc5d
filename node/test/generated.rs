//! Writes `lib/generated.ts` from the engine's own declarations, or checks that it is up to date.

#![allow(clippy::disallowed_methods, reason = "it reads and writes a source file")]

#[path = "../src/names.rs"]
mod names;

use names::camel_case;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::Value;
use surefile::host::{Kind, Parameter, Tool};
use surefile::{
    Change, Code, Diff, Event, PastChange, Question, Reading, Settings, ToolDefinition, Workspace,
};

const HEADER: &str = "// `scripts/regenerate` writes this file from the engine's types. Do not edit it.

import type { CallOptions } from \"./running.js\";
";

#[test]
fn the_typescript_declarations_are_up_to_date() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/lib/generated.ts");
    let text = [HEADER.into(), results(), codes(), settings(), methods()].join("\n");
    if std::env::var_os("SUREFILE_REGENERATE").is_some() {
        std::fs::write(path, &text).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap().lines().eq(text.lines()), "run scripts/regenerate");
}

fn results() -> String {
    let mut generator = SchemaSettings::default().for_serialize().into_generator();
    generator.subschema_for::<Reading>();
    generator.subschema_for::<Change>();
    generator.subschema_for::<Diff>();
    generator.subschema_for::<Event>();
    generator.subschema_for::<PastChange>();
    generator.subschema_for::<ToolDefinition>();
    // It is serialized through a private type, so the generator has no name for it.
    let question = Question::json_schema(&mut generator).to_value();
    let mut definitions = generator.take_definitions(false);
    definitions.insert("Question".into(), question);
    let declare = |(name, schema): (&String, &Value)| {
        // serde names a struct after its tag, which is in lower case.
        let name = camel_case(&format!("_{name}"));
        format!("{}export type {name} = {};\n", comment(&schema["description"], ""), type_of(schema, ""))
    };
    Vec::from_iter(definitions.iter().map(declare)).join("\n")
}

/// The TypeScript for a JSON Schema. `indent` is that of the line on which it begins.
fn type_of(schema: &Value, indent: &str) -> String {
    let union = |types: Vec<String>| types.join(" | ");
    let mut parts = Vec::new();
    if let Some(constant) = schema.get("const") {
        parts.push(constant.to_string());
    } else if let Some(words) = schema["enum"].as_array() {
        parts.push(union(words.iter().map(Value::to_string).collect()));
    } else if let Some(kinds) = schema["type"].as_array() {
        parts.push(union(kinds.iter().map(|kind| plain_type(kind, schema, indent)).collect()));
    } else if let Some(kind) = schema.get("type") {
        parts.push(plain_type(kind, schema, indent));
    }
    if let Some(reference) = schema["$ref"].as_str() {
        parts.push(reference.trim_start_matches("#/$defs/").into());
    }
    if let Some(variants) = schema["oneOf"].as_array().or(schema["anyOf"].as_array()) {
        let variants = union(variants.iter().map(|variant| type_of(variant, indent)).collect());
        parts.push(if parts.is_empty() { variants } else { format!("({variants})") });
    }
    if parts.is_empty() { "unknown".into() } else { parts.join(" & ") }
}

fn plain_type(kind: &Value, schema: &Value, indent: &str) -> String {
    match (kind.as_str().unwrap(), schema["prefixItems"].as_array(), schema["properties"].as_object()) {
        ("integer", ..) => "number".into(),
        ("array", Some(items), _) => {
            format!("[{}]", Vec::from_iter(items.iter().map(|it| type_of(it, indent))).join(", "))
        }
        ("array", ..) => format!("Array<{}>", type_of(&schema["items"], indent)),
        ("object", _, None) => "Record<string, unknown>".into(),
        ("object", _, Some(properties)) => {
            let inner = format!("{indent}  ");
            let mut fields = String::new();
            for (name, field) in properties {
                let is_required =
                    schema["required"].as_array().is_some_and(|all| all.contains(&name.as_str().into()));
                fields += &member(name, is_required, &type_of(field, &inner), &field["description"], &inner);
            }
            format!("{{\n{fields}{indent}}}")
        }
        (other, ..) => other.into(),
    }
}

fn codes() -> String {
    let codes = String::from_iter(Code::ALL.iter().map(|(code, _)| format!("\n  | \"{code}\"")));
    format!("/** The kind of a refusal. Later releases add to these. */\nexport type Code ={codes};\n")
}

fn settings() -> String {
    let mut fields = String::new();
    let mut secrets = String::new();
    for setting in Settings::reference().as_array().unwrap() {
        let kind = match (&setting["default"], setting["choices"].as_array().unwrap()) {
            (_, words) if !words.is_empty() => Vec::from_iter(words.iter().map(Value::to_string)).join(" | "),
            (Value::Bool(_), _) => "boolean".into(),
            (Value::Number(_), _) => "number".into(),
            (Value::Object(_), _) => "Record<string, string>".into(),
            _ => "string | readonly (string | object)[]".into(),
        };
        let key = setting["key"].as_str().unwrap();
        match key.strip_prefix("secrets.") {
            Some(name) => secrets += &member(name, false, &kind, &setting["description"], "    "),
            None => fields += &member(key, false, &kind, &setting["description"], "  "),
        }
    }
    format!(
        "/** The keys of a settings file. */\nexport interface Settings {{\n{fields}  secrets?: {{\n{secrets}  }};\n}}\n"
    )
}

/// A method for each tool. Its required parameters are positional, and the others are options.
fn methods() -> String {
    let mut interfaces = String::new();
    let mut methods = String::new();
    let definitions = Workspace::builder([""; 0]).build().unwrap().tool_definitions();
    for definition in definitions {
        let tool = Tool::named(definition.name()).unwrap();
        let method = camel_case(tool.name());
        let options = format!("{}Options", camel_case(&format!("_{}", tool.name())));
        let (required, optional): (Vec<_>, Vec<_>) =
            tool.parameters().into_iter().partition(|it| it.is_required);
        interfaces += &if optional.iter().any(|it| it.is_listed) {
            format!("export interface {options} extends CallOptions {}\n\n", object_of(&optional, ""))
        } else {
            format!("export type {options} = CallOptions;\n\n")
        };
        let names = Vec::from_iter(required.iter().map(|parameter| camel_case(parameter.name)));
        let declared =
            names.iter().zip(&required).map(|(name, it)| format!("{name}: {}, ", kind_of(it.kind, "  ")));
        let result = if definition.is_read_only() { "Promise<R>" } else { "Promise<C>" };
        methods += &format!(
            "{}  {method}({}options?: {options}): {result} {{\n    return this.execute(\"{}\", {{ {} }}, options) as {result};\n  }}\n\n",
            comment(&definition.description().into(), "  "),
            String::from_iter(declared),
            tool.name(),
            names.join(", "),
        );
    }
    format!(
        "{interfaces}/** The native tools as methods. `R` is the result of a read, and `C` that of a change. */\n\
         export abstract class ToolMethods<R, C> {{\n{methods}  \
         protected abstract execute(tool: string, required: object, options?: CallOptions): Promise<unknown>;\n}}\n"
    )
}

fn object_of(parameters: &[&Parameter], indent: &str) -> String {
    let inner = format!("{indent}  ");
    let field = |it: &&Parameter| {
        member(it.name, it.is_required, &kind_of(it.kind, &inner), &it.description.into(), &inner)
    };
    format!("{{\n{}{indent}}}", String::from_iter(parameters.iter().filter(|it| it.is_listed).map(field)))
}

fn kind_of(kind: Kind, indent: &str) -> String {
    match kind {
        Kind::Path | Kind::Text | Kind::Name => "string".into(),
        Kind::Choice(words) => format!("\"{}\"", words.join("\" | \"")),
        Kind::Integer | Kind::Count | Kind::Place | Kind::Number => "number".into(),
        Kind::Flag | Kind::Switch => "boolean".into(),
        Kind::Paths | Kind::Names => "readonly string[]".into(),
        Kind::Integers => "readonly number[]".into(),
        Kind::List(members) => format!("ReadonlyArray<{}>", object_of(&Parameter::each(members), indent)),
    }
}

fn member(name: &str, is_required: bool, kind: &str, description: &Value, indent: &str) -> String {
    format!(
        "{}{indent}{}{}: {kind};\n",
        comment(description, indent),
        camel_case(name),
        if is_required { "" } else { "?" }
    )
}

/// A doc comment on one line. Links lead nowhere from here, so only their text stays.
fn comment(description: &Value, indent: &str) -> String {
    let Some(mut text) = description.as_str().filter(|text| !text.is_empty()).map(str::to_owned) else {
        return String::new();
    };
    while let Some(middle) = text.find("](") {
        let end = middle + text[middle..].find(')').unwrap();
        text.replace_range(middle..=end, "");
        text.remove(text[..middle].rfind('[').unwrap());
    }
    let text = text.replace("[`", "`").replace("`]", "`").replace("`None`", "`null`").replace("*/", "*\\/");
    format!("{indent}/** {} */\n", Vec::from_iter(text.split_whitespace()).join(" "))
}
