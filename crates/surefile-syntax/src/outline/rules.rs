//! For each grammar, which nodes are definitions and which can contain one.

use tree_sitter::Node;

use super::Kind::{self, Function, Namespace, Type, Variable};
use super::headers::{assigned_name, dotted, is_upper_case, macro_call_name, type_name};
use super::signature;
use crate::Language;

/// What the walk does with a node.
pub(super) enum Step<'t> {
    Skip,
    /// Visit its children.
    Enter,
    /// Visit its children, but leave out their variables, as inside an anonymous function.
    EnterLocal,
    /// Visit its children. The definition among them gets this node's start and end, as with `export`.
    Wrap,
    /// Look for definitions in it by layout.
    Opaque,
    Define(Found<'t>),
}

/// A node that is a definition.
pub(super) struct Found<'t> {
    pub(super) name: String,
    pub(super) kind: Kind,
    /// The offset at which its signature ends.
    pub(super) header_end: usize,
    /// Its signature, if that is not simply the text before `header_end`.
    pub(super) signature: Option<String>,
    /// The node whose children may be nested definitions.
    pub(super) body: Option<Node<'t>>,
}

/// `kind` is the node's kind, and `outer` that of the definition around it.
pub(super) fn step<'t>(
    language: Language,
    node: Node<'t>,
    kind: &str,
    text: &str,
    outer: Option<Kind>,
) -> Step<'t> {
    let rules = Rules { node, text, outer };
    let step = match language {
        Language::C | Language::Cpp => rules.c_family(kind),
        Language::Go => rules.go(kind),
        Language::Java => rules.java(kind),
        Language::JavaScript | Language::TypeScript | Language::Tsx => rules.javascript(kind),
        Language::Python => rules.python(kind),
        Language::Rust => rules.rust(kind),
        Language::Shell => rules.shell(kind),
        Language::Json | Language::Jsonc | Language::Markdown | Language::Toml | Language::Yaml => None,
    };
    step.unwrap_or(Step::Skip)
}

pub(super) fn is_decorator(kind: &str) -> bool {
    matches!(kind, "attribute_item" | "decorator" | "annotation" | "marker_annotation")
}

/// The offset of the node's first token after its decorators. `None` for a node that only adds decorators to another.
pub(super) fn header_start(node: Node<'_>) -> Option<usize> {
    let Some(first) = node.child(0) else { return Some(node.start_byte()) };
    match first.kind() {
        "decorator" if node.kind() == "decorated_definition" => None,
        "decorator" | "modifiers" => {
            let is_code =
                |child: &Node<'_>| !is_decorator(child.kind()) && !child.kind().ends_with("comment");
            let modifier = (first.kind() == "modifiers")
                .then(|| first.children(&mut first.walk()).find(is_code))
                .flatten();
            modifier
                .or_else(|| node.children(&mut node.walk()).skip(1).find(is_code))
                .map(|child| child.start_byte())
        }
        _ => Some(node.start_byte()),
    }
}

struct Rules<'t, 'a> {
    node: Node<'t>,
    text: &'a str,
    outer: Option<Kind>,
}

impl<'t, 'a> Rules<'t, 'a> {
    fn python(&self, kind: &str) -> Option<Step<'t>> {
        match kind {
            "function_definition" => {
                let mut found = self.found(self.name()?, Function);
                // Few functions contain definitions, and searching the text is quicker than visiting their statements.
                found.body = found
                    .body
                    .filter(|body| ["def ", "class "].iter().any(|word| self.source(*body).contains(word)));
                Some(Step::Define(found))
            }
            "class_definition" => self.named(Type),
            "decorated_definition" => Some(Step::Wrap),
            "expression_statement" if self.is_global() => Some(Step::Wrap),
            "assignment" => {
                let name = self.field("left").filter(|left| left.kind() == "identifier")?;
                Some(self.variable(self.source(name), self.field("right")))
            }
            "type_alias_statement" => {
                Some(self.variable(&dotted(self.source(self.field("left")?)), self.field("right")))
            }
            "block" | "if_statement" | "elif_clause" | "else_clause" | "try_statement" | "except_clause"
            | "finally_clause" | "with_statement" | "for_statement" | "while_statement"
            | "match_statement" | "case_clause" => Some(Step::Enter),
            _ => None,
        }
    }

    fn rust(&self, kind: &str) -> Option<Step<'t>> {
        match kind {
            "function_item" | "function_signature_item" => self.named(Function),
            "struct_item" | "enum_item" | "union_item" => Some(self.until_brace(self.name()?, Type)),
            "trait_item" | "type_item" | "associated_type" => self.named(Type),
            "mod_item" => self.field("body").and_then(|_| self.named(Namespace)),
            "impl_item" => Some(Step::Define(self.found(&type_name(self.source(self.field("type")?)), Type))),
            "const_item" | "static_item" if self.outer != Some(Function) => {
                Some(self.variable(self.name()?, self.field("value")))
            }
            "macro_definition" => {
                let found = self.found(self.name()?, Function);
                Some(Step::Define(Found { header_end: self.field("name")?.end_byte(), ..found }))
            }
            "foreign_mod_item" | "declaration_list" => Some(Step::Enter),
            // Macros such as `cfg_if!` and `proptest!` contain ordinary items.
            "macro_invocation" if self.outer != Some(Function) && self.source(self.node).ends_with('}') => {
                Some(Step::Opaque)
            }
            _ => None,
        }
    }

    fn go(&self, kind: &str) -> Option<Step<'t>> {
        match kind {
            "function_declaration" | "method_elem" => {
                Some(Step::Define(Found { body: None, ..self.found(self.name()?, Function) }))
            }
            "method_declaration" => {
                let name = format!("{}.{}", type_name(self.source(self.field("receiver")?)), self.name()?);
                Some(Step::Define(Found { body: None, ..self.found(&name, Function) }))
            }
            "type_declaration" | "const_declaration" | "var_declaration" => {
                let is_group =
                    self.node.child(1).is_some_and(|second| matches!(second.kind(), "(" | "var_spec_list"));
                Some(if is_group { Step::Enter } else { Step::Wrap })
            }
            "var_spec_list" => Some(Step::Enter),
            "type_spec" | "type_alias" => {
                let body = self.field("type").filter(|body| body.kind() == "interface_type");
                Some(Step::Define(Found {
                    body,
                    header_end: self.first_brace(),
                    ..self.found(self.name()?, Type)
                }))
            }
            "const_spec" | "var_spec" => {
                Some(self.variable(self.name().filter(|name| *name != "_")?, self.field("value")))
            }
            _ => None,
        }
    }

    fn java(&self, kind: &str) -> Option<Step<'t>> {
        match kind {
            "class_declaration"
            | "interface_declaration"
            | "enum_declaration"
            | "record_declaration"
            | "annotation_type_declaration" => self.named(Type),
            "method_declaration"
            | "constructor_declaration"
            | "compact_constructor_declaration"
            | "annotation_type_element_declaration" => self.named(Function),
            "field_declaration" | "constant_declaration" => {
                let declarator = self.field("declarator")?;
                let name = self.source(declarator.child_by_field_name("name")?);
                is_upper_case(name).then(|| self.variable(name, declarator.child_by_field_name("value")))
            }
            "enum_body_declarations" => Some(Step::Enter),
            _ => None,
        }
    }

    fn shell(&self, kind: &str) -> Option<Step<'t>> {
        match kind {
            "function_definition" => self.named(Function),
            "declaration_command" if self.is_global() && self.node.named_child_count() == 1 => {
                Some(Step::Wrap)
            }
            "variable_assignment" if self.is_global() => {
                Some(self.variable(self.name().filter(|name| is_upper_case(name))?, self.field("value")))
            }
            "if_statement"
            | "elif_clause"
            | "else_clause"
            | "compound_statement"
            | "subshell"
            | "list"
            | "case_statement"
            | "case_item"
            | "redirected_statement" => Some(Step::EnterLocal),
            _ => None,
        }
    }

    fn javascript(&self, kind: &str) -> Option<Step<'t>> {
        let is_in_function = self.outer == Some(Function);
        match kind {
            "function_declaration"
            | "generator_function_declaration"
            | "function_signature"
            | "method_definition"
            | "method_signature"
            | "abstract_method_signature" => self.named(Function),
            "class_declaration" | "abstract_class_declaration" | "interface_declaration" => self.named(Type),
            "enum_declaration" => Some(self.until_brace(self.name()?, Type)),
            "type_alias_declaration" => Some(self.variable(self.name()?, self.field("value"))),
            "internal_module" | "module" => self.named(Namespace),
            "export_statement" => match self.field("value") {
                Some(value) => self
                    .assigned(
                        value.child_by_field_name("name").map_or("default", |name| self.source(name)),
                        value,
                        true,
                    )
                    .or(Some(Step::Enter)),
                None => Some(Step::Wrap),
            },
            "lexical_declaration" | "variable_declaration" if self.node.named_child_count() > 1 => {
                Some(Step::Enter)
            }
            "lexical_declaration"
            | "variable_declaration"
            | "ambient_declaration"
            | "expression_statement" => Some(Step::Wrap),
            "variable_declarator" => {
                let name = self.source(self.field("name").filter(|name| name.kind() == "identifier")?);
                let value = self.field("value");
                if let Some(step) = value.and_then(|value| self.assigned(name, value, !is_in_function)) {
                    return Some(step);
                }
                let is_import = value.is_some_and(|value| self.source(value).starts_with("require("));
                if is_in_function || is_import {
                    return None;
                }
                // The value may contain definitions, as in `const Shop = (function () { … })()`.
                let header_end = value.map_or(self.node.end_byte(), |value| value.start_byte());
                Some(Step::Define(Found { header_end, body: value, ..self.found(name, Variable) }))
            }
            "field_definition" | "public_field_definition" | "pair" => {
                let name = ["name", "property", "key"].iter().find_map(|field| self.field(field))?;
                let step = self.assigned(unquoted(self.source(name)), self.field("value")?, false);
                step.or((kind == "pair").then_some(Step::Enter))
            }
            "assignment_expression" => {
                let value = self.field("right")?;
                match self.source(self.field("left")?) {
                    "module.exports" if let Some(name) = value.child_by_field_name("name") => {
                        self.assigned(self.source(name), value, false)
                    }
                    "module.exports" if value.kind() == "object" => Some(Step::Enter),
                    target => self.assigned(
                        &assigned_name(target),
                        value,
                        !is_in_function || target.ends_with(".prototype"),
                    ),
                }
            }
            "call_expression" => self.titled_callback().or(Some(Step::Enter)),
            "function_expression" | "arrow_function" | "generator_function" => Some(Step::EnterLocal),
            "object" if !is_in_function => Some(Step::Enter),
            "statement_block"
            | "arguments"
            | "parenthesized_expression"
            | "if_statement"
            | "else_clause"
            | "try_statement" => Some(Step::Enter),
            // These wrap a whole module, as in `!function () { … }()` and `(function () { … }).call(this)`.
            "unary_expression" | "member_expression" | "as_expression" | "satisfies_expression"
                if !is_in_function =>
            {
                Some(Step::Enter)
            }
            _ => None,
        }
    }

    /// A JavaScript function, class or object literal that gets its name from what it is assigned to.
    fn assigned(&self, name: &str, value: Node<'t>, accepts_object: bool) -> Option<Step<'t>> {
        let (kind, body) = match value.kind() {
            "arrow_function" | "function_expression" | "generator_function" => {
                (Function, value.child_by_field_name("body")?)
            }
            "class" => (Type, value.child_by_field_name("body")?),
            "object" if accepts_object => (Variable, value),
            _ => return None,
        };
        Some(Step::Define(Found {
            name: name.into(),
            kind,
            header_end: body.start_byte(),
            signature: None,
            body: Some(body),
        }))
    }

    /// A call with a title and a function, as tests and routes are written: `it("opens", () => { … })`.
    fn titled_callback(&self) -> Option<Step<'t>> {
        let arguments = self.field("arguments")?;
        let title =
            arguments.named_child(0).filter(|first| matches!(first.kind(), "string" | "template_string"))?;
        let callback = arguments
            .named_children(&mut arguments.walk())
            .find(|argument| matches!(argument.kind(), "arrow_function" | "function_expression"))?;
        let call = self.text.get(self.node.start_byte()..title.end_byte())?;
        let signature = Some(signature(Language::JavaScript, call) + ")");
        // In a chain of calls, each one's node contains all the calls before it.
        let is_chained = self.source(self.field("function")?).contains(['\n', '{']);
        let body = callback.child_by_field_name("body");
        (!is_chained).then(|| {
            Step::Define(Found { signature, body, ..self.found(unquoted(self.source(title)), Function) })
        })
    }

    fn c_family(&self, kind: &str) -> Option<Step<'t>> {
        match kind {
            "function_definition" => match self.c_declared() {
                Some((name, Some(parameters))) => Some(self.c_function(name, parameters)),
                // An unknown macro makes `class API Shop { … }` parse as a function without parameters.
                _ => Some(Step::Opaque),
            },
            "declaration" | "field_declaration" => match self.c_declared() {
                Some((name, Some(parameters))) => Some(self.c_function(name, parameters)),
                _ if self.field("type")?.child_by_field_name("body").is_some() => Some(Step::Wrap),
                Some((name, None)) if self.is_global() => {
                    Some(self.variable(&dotted(name), self.field("declarator")?.child_by_field_name("value")))
                }
                _ => None,
            },
            "struct_specifier" | "union_specifier" | "enum_specifier" | "class_specifier" => {
                let body = self.field("body")?;
                let found = self.found(&dotted(self.name()?), Type);
                Some(Step::Define(Found { body: (kind != "enum_specifier").then_some(body), ..found }))
            }
            "type_definition" => {
                let (name, _) = self.c_declared()?;
                let mut found = self.found(name, Type);
                if let Some(body) = self.field("type")?.child_by_field_name("body") {
                    let before =
                        signature(Language::C, self.text.get(self.node.start_byte()..body.start_byte())?);
                    found.signature = Some(format!("{before} {{…}} {name}"));
                }
                Some(Step::Define(found))
            }
            "alias_declaration" | "concept_definition" => self.named(Type),
            "namespace_definition" => match self.name() {
                Some(name) => Some(Step::Define(self.found(&dotted(name), Namespace))),
                None => Some(Step::Enter),
            },
            // A macro without a value, such as an include guard, is left out.
            "preproc_def" | "preproc_function_def" => {
                let header_end =
                    self.field("value").map(|_| self.field("parameters").or(self.field("name")))??.end_byte();
                Some(Step::Define(Found { header_end, ..self.found(self.name()?, Variable) }))
            }
            "template_declaration" | "friend_declaration" => Some(Step::Wrap),
            "linkage_specification"
            | "declaration_list"
            | "preproc_if"
            | "preproc_ifdef"
            | "preproc_else"
            | "preproc_elif"
            | "preproc_elifdef" => Some(Step::Enter),
            _ => None,
        }
    }

    fn c_function(&self, name: &str, parameters: Node<'t>) -> Step<'t> {
        let is_macro = is_upper_case(name) && self.field("type").is_none() && self.outer != Some(Type);
        let name = if is_macro { macro_call_name(self.source(parameters)) } else { dotted(name) };
        let header_end =
            self.field("declarator").map_or(self.node.end_byte(), |declarator| declarator.end_byte());
        Step::Define(Found { header_end, body: None, ..self.found(&name, Function) })
    }

    /// The name that a C declaration declares, and its parameters if it is a function.
    fn c_declared(&self) -> Option<(&'a str, Option<Node<'t>>)> {
        let mut declarator = self.field("declarator")?;
        let mut parameters = None;
        loop {
            match declarator.kind() {
                "function_declarator" => parameters = declarator.child_by_field_name("parameters"),
                // `int (*open)(void)` is a pointer, not a function.
                "pointer_declarator" => parameters = None,
                "operator_cast" => {
                    return Some((self.source(declarator).split('(').next()?, Some(declarator)));
                }
                kind if kind.ends_with("_declarator") => {}
                _ => return Some((self.source(declarator), parameters)),
            }
            declarator =
                declarator.child_by_field_name("declarator").or_else(|| declarator.named_child(0))?;
        }
    }

    fn is_global(&self) -> bool {
        matches!(self.outer, None | Some(Namespace))
    }

    fn field(&self, name: &str) -> Option<Node<'t>> {
        self.node.child_by_field_name(name)
    }

    fn source(&self, node: Node<'_>) -> &'a str {
        self.text.get(node.start_byte()..node.end_byte().min(self.text.len())).unwrap_or_default()
    }

    fn name(&self) -> Option<&'a str> {
        Some(unquoted(self.source(self.field("name")?)))
    }

    /// A definition whose signature is all that comes before its body.
    fn found(&self, name: &str, kind: Kind) -> Found<'t> {
        let body = self.field("body");
        let header_end = body.map_or(self.node.end_byte(), |body| body.start_byte());
        Found { name: name.into(), kind, header_end, signature: None, body }
    }

    fn named(&self, kind: Kind) -> Option<Step<'t>> {
        Some(Step::Define(self.found(self.name()?, kind)))
    }

    /// A definition whose signature ends at its first brace, and whose members are not listed.
    fn until_brace(&self, name: &str, kind: Kind) -> Step<'t> {
        Step::Define(Found { header_end: self.first_brace(), body: None, ..self.found(name, kind) })
    }

    fn first_brace(&self) -> usize {
        self.source(self.node).find('{').map_or(self.node.end_byte(), |len| self.node.start_byte() + len)
    }

    /// A variable or constant. Its signature leaves its value out.
    fn variable(&self, name: &str, value: Option<Node<'t>>) -> Step<'t> {
        let header_end = value.map_or(self.node.end_byte(), |value| value.start_byte());
        Step::Define(Found { name: name.into(), kind: Variable, header_end, signature: None, body: None })
    }
}

fn unquoted(name: &str) -> &str {
    name.strip_prefix("r#").unwrap_or(name).trim_matches(['"', '\'', '`'])
}
