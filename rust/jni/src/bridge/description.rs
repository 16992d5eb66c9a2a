//! What the declarations say about themselves. The JVM is given their signatures, and the Java
//! source is generated from the rest.
#![cfg_attr(not(test), expect(dead_code, reason = "the generator is a test"))]

use std::ffi::c_void;

/// The lines of a doc comment.
pub type Doc = &'static [&'static str];

/// A type as Java knows it.
#[derive(Clone, Copy)]
pub enum JavaType {
    /// A primitive, an array or a class that is written by hand.
    Named(&'static str),
    Choice(&'static Choice),
    Layout(&'static Layout),
    List(&'static JavaType),
    Nullable(&'static JavaType),
    /// A `WordWriter` that has been given one of the first, a count, and that many of the second.
    Series(&'static JavaType, &'static JavaType),
}

pub trait Described {
    const JAVA: JavaType;
}

/// An enum that crosses as the position of its value.
pub struct Choice {
    pub name: &'static str,
    pub doc: Doc,
    /// Each as it is written in Rust.
    pub values: &'static [&'static str],
}

/// A type that crosses as a series of words.
pub struct Layout {
    pub name: &'static str,
    pub doc: Doc,
    pub shape: Shape,
}

pub enum Shape {
    /// The fields, in this order.
    Fields(&'static [Field]),
    /// The position of one of these, and then its fields.
    Cases(&'static [(&'static str, &'static [Field])]),
}

pub type Field = (&'static str, JavaType);

/// A number that both sides know by name.
pub struct Constant {
    pub name: &'static str,
    pub doc: &'static str,
    pub value: i64,
}

/// A parameter or a result of a native method.
#[derive(Clone, Copy)]
pub struct Value {
    pub java: JavaType,
    /// What the JVM passes for it: the type in Java, and in a signature.
    pub raw: (&'static str, &'static str),
}

pub struct Native {
    pub name: &'static str,
    pub doc: Doc,
    pub parameters: &'static [(&'static str, Value)],
    pub result: Value,
    /// It takes and returns what [`signature`](Self::signature) says.
    pub function: *mut c_void,
}

impl Value {
    /// Whether Java code must turn it into what the JVM passes, or back.
    pub fn is_converted(self) -> bool {
        match self.java {
            JavaType::Named(name) | JavaType::Nullable(&JavaType::Named(name)) => {
                name != self.raw.0
            }
            _ => true,
        }
    }
}

impl Native {
    /// Whether Java calls it through a method that converts some value.
    pub fn is_wrapped(&self) -> bool {
        self.result.is_converted() || self.parameters.iter().any(|(_, it)| it.is_converted())
    }

    /// The name of the Java method that is `native`.
    pub fn raw_name(&self) -> String {
        camel_case(self.name) + if self.is_wrapped() { "Raw" } else { "" }
    }

    pub fn signature(&self) -> String {
        let parameters: String = self.parameters.iter().map(|(_, it)| it.raw.1).collect();
        format!("({parameters}){}", self.result.raw.1)
    }
}

pub fn camel_case(snake_case: &str) -> String {
    let mut words = snake_case.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..])
}
