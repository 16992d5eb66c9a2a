//! Generates `Native`, `Codes` and `Layouts` in Java, and fails if the checked-in files differ.

use std::collections::BTreeMap;
use std::path::Path;

use unibuf_core::ErrorKind;

use crate::bridge::description::{
    Choice, Constant, Described, Field, JavaType, Layout, Native, Shape, camel_case,
};
use crate::bridge::outcomes::{
    BUSY, HELD_BY_IDLE_BLOCKS, HELD_BY_OPEN_MEMORY, HELD_BY_WORK, IS_RESERVATION, OBSTACLE_SHIFT,
};
use crate::bridge::words::USUAL_WORDS;
use crate::natives::{
    self, CLAIM_IS_SETTLED, CLAIM_SHIFT, LARGEST_BRIEF_ACCESS, NOT_READ, SPIN_SLICE_NANOS,
    STILL_PASSING, StandInCall,
};

const CONSTANTS: [Constant; 13] = [
    BUSY,
    HELD_BY_OPEN_MEMORY,
    HELD_BY_WORK,
    HELD_BY_IDLE_BLOCKS,
    OBSTACLE_SHIFT,
    IS_RESERVATION,
    CLAIM_SHIFT,
    CLAIM_IS_SETTLED,
    STILL_PASSING,
    USUAL_WORDS,
    SPIN_SLICE_NANOS,
    LARGEST_BRIEF_ACCESS,
    NOT_READ,
];

const FOLDER: &str = "../../java/unibuf/src/main/java/dev/unibuf/internal/bridge";

const HEAD: &str = "// Generated from rust/jni by scripts/generate-bridge. Do not edit.
package dev.unibuf.internal.bridge;
";

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    FromJava,
    ToJava,
}

/// The choices and layouts that cross, by name.
#[derive(Default)]
struct Crossing {
    choices: BTreeMap<&'static str, &'static Choice>,
    layouts: BTreeMap<&'static str, (&'static Layout, Direction)>,
}

impl Crossing {
    fn all() -> Self {
        let mut all = Self::default();
        for native in natives::ALL.iter().flat_map(|(_, natives)| *natives) {
            native.parameters.iter().for_each(|(_, it)| all.add(it.java, Direction::FromJava));
            all.add(native.result.java, Direction::ToJava);
        }
        // These cross in calls into Java.
        all.add(ErrorKind::JAVA, Direction::ToJava);
        all.add(StandInCall::JAVA, Direction::ToJava);
        all
    }

    fn add(&mut self, java: JavaType, direction: Direction) {
        match java {
            JavaType::Named(_) => {}
            JavaType::Choice(choice) => {
                let known = self.choices.entry(choice.name).or_insert(choice);
                assert_eq!(known.values, choice.values, "two choices are called {}", choice.name);
            }
            JavaType::List(inner) | JavaType::Nullable(inner) => self.add(*inner, direction),
            JavaType::Series(head, item) => {
                self.add(*head, direction);
                self.add(*item, direction);
            }
            JavaType::Layout(layout) => {
                let (known, _) = self.layouts.entry(layout.name).or_insert((layout, direction));
                assert_eq!(known.doc, layout.doc, "two layouts are called {}", layout.name);
                let fields = match layout.shape {
                    Shape::Fields(fields) => fields.to_vec(),
                    Shape::Cases(cases) => cases.iter().flat_map(|case| case.1.to_vec()).collect(),
                };
                fields.into_iter().for_each(|(_, field)| self.add(field, direction));
            }
        }
    }
}

fn javadoc(doc: &[&str]) -> String {
    let text = doc.concat();
    let quoted =
        |(at, part)| if at % 2 == 0 { String::from(part) } else { format!("{{@code {part}}}") };
    let text: String = text.trim().split('`').enumerate().map(quoted).collect();
    if text.is_empty() { text } else { format!("/** {text} */\n") }
}

/// `Prefer(Place::Host)` is `PREFER_HOST`.
fn constant_name(rust: &str) -> String {
    let last_segment = |path: &str| path.rsplit(':').next().unwrap_or(path).trim().to_owned();
    let name: String = rust.split(['(', ')']).map(last_segment).collect();
    let parted = |it: char| if it.is_uppercase() { format!("_{it}") } else { it.to_string() };
    name.chars().map(parted).collect::<String>()[1..].to_uppercase()
}

fn type_name(java: JavaType) -> String {
    let boxed = |inner: &JavaType| type_name(*inner).replace("long", "Long");
    match java {
        JavaType::Named(name) => name.to_owned(),
        JavaType::Choice(choice) => format!("Codes.{}", choice.name),
        JavaType::Layout(layout) => format!("Layouts.{}", layout.name),
        JavaType::Series(..) => "WordWriter".to_owned(),
        JavaType::List(inner) => format!("List<{}>", boxed(inner)),
        JavaType::Nullable(JavaType::Layout(layout)) => {
            format!("Layouts.@Nullable {}", layout.name)
        }
        JavaType::Nullable(inner) => format!("@Nullable {}", boxed(inner)),
    }
}

/// The statements that write `value` to `out`.
fn writing(java: JavaType, value: &str) -> String {
    match java {
        JavaType::Named(_) => format!("out.write({value});"),
        JavaType::Choice(_) => format!("out.write({value}.ordinal());"),
        JavaType::Layout(_) => format!("{value}.writeTo(out);"),
        JavaType::Series(..) => panic!("a series is only a parameter"),
        JavaType::List(inner) => {
            let (element, each) = (type_name(*inner), writing(*inner, "each"));
            format!("out.write({value}.size()); for ({element} each : {value}) {{ {each} }}")
        }
        JavaType::Nullable(inner) => {
            let present = writing(*inner, value);
            format!("out.write({value} != null); if ({value} != null) {{ {present} }}")
        }
    }
}

/// The expression that reads a value from `in`.
fn reading(java: JavaType) -> String {
    match java {
        JavaType::Named(name) => format!("in.{}()", camel_case(&format!("read_{name}"))),
        JavaType::Choice(_) => format!("{}.values()[(int) in.readLong()]", type_name(java)),
        JavaType::Layout(_) => format!("{}.read(in)", type_name(java)),
        JavaType::Series(..) => panic!("a series is only a parameter"),
        JavaType::List(inner) => format!("in.readList(() -> {})", reading(*inner)),
        JavaType::Nullable(inner) => format!("in.readBoolean() ? {} : null", reading(*inner)),
    }
}

fn joined<T>(
    all: impl IntoIterator<Item = T>,
    between: &str,
    each: impl Fn(T) -> String,
) -> String {
    all.into_iter().map(each).collect::<Vec<_>>().join(between)
}

fn components(fields: &[Field]) -> String {
    joined(fields, ", ", |(name, java)| format!("{} {}", type_name(*java), camel_case(name)))
}

/// A record that writes itself, after the position of its `case` if it is one of several.
fn written_record(name: &str, fields: &[Field], supertype: &str, case: Option<usize>) -> String {
    let case = case.map_or(String::new(), |case| format!("out.write({case});"));
    let writes = joined(fields, "\n", |(name, java)| writing(*java, &camel_case(name)));
    format!(
        "record {name}({}) implements {supertype} {{
           @Override public void writeTo(WordWriter out) {{ {case} {writes} }}
         }}",
        components(fields)
    )
}

fn layout_source(&(Layout { name, doc, shape }, direction): &(&Layout, Direction)) -> String {
    let declaration = match (shape, direction) {
        (Shape::Fields(fields), Direction::ToJava) => format!(
            "record {name}({}) {{ static {name} read(WordReader in) {{ return new {name}({}); }} }}",
            components(fields),
            joined(*fields, ", ", |(_, java)| reading(*java))
        ),
        (Shape::Fields(fields), Direction::FromJava) => {
            written_record(name, fields, "WordWriter.Layout", None)
        }
        (Shape::Cases(cases), _) => {
            let record = |(at, (case, fields)): (usize, &(&str, &[Field]))| {
                written_record(case, fields, name, Some(at))
            };
            let records = joined(cases.iter().enumerate(), "\n\n", record);
            format!("interface {name} extends WordWriter.Layout {{ {records} }}")
        }
    };
    format!("{}public {declaration}", javadoc(doc))
}

fn layouts_source(crossing: &Crossing) -> String {
    format!(
        r#"{HEAD}
        import java.util.List;
        import org.jspecify.annotations.Nullable;

        /** The values that cross as a {{@code long[]}}. Each writes or reads its own words. */
        @SuppressWarnings({{"ArrayRecordComponent", "EnumOrdinal", "UnnecessaryLambda"}})
        public final class Layouts {{
          private Layouts() {{}}

          {}
        }}"#,
        joined(crossing.layouts.values(), "\n\n", layout_source)
    )
}

fn codes_source(crossing: &Crossing) -> String {
    let constant = |Constant { name, doc, value }| {
        format!("{}public static final long {name} = {value};", javadoc(&[doc]))
    };
    let choice = |Choice { name, doc, values }: &Choice| {
        let values = joined(*values, ", ", |value| constant_name(value));
        format!("{}public enum {name} {{ {values} }}", javadoc(doc))
    };
    format!(
        "{HEAD}
        /** The numbers and the choices that cross. A choice crosses as its position here. */
        public final class Codes {{
          {}

          private Codes() {{}}

          {}
        }}",
        joined(CONSTANTS, "\n\n", constant),
        joined(crossing.choices.values().copied(), "\n\n", choice)
    )
}

fn native_source(native: &Native) -> String {
    let fields: Vec<_> = native.parameters.iter().map(|&(name, it)| (name, it.java)).collect();
    let (name, result) = (camel_case(native.name), type_name(native.result.java));
    let (doc, head) = (javadoc(native.doc), format!("{result} {name}({})", components(&fields)));
    if !native.is_wrapped() {
        return format!("{doc}public static native {head};");
    }
    let arguments = joined(&fields, ", ", |&(name, java)| match java {
        JavaType::Choice(_) => format!("{}.ordinal()", camel_case(name)),
        JavaType::Layout(_) => format!("WordWriter.of({})", camel_case(name)),
        JavaType::Series(..) => format!("{}.words()", camel_case(name)),
        _ => camel_case(name),
    });
    let call = format!("{}({arguments})", native.raw_name());
    let body = match native.result.java {
        JavaType::Named("void") => format!("{call};"),
        _ if !native.result.is_converted() => format!("return {call};"),
        JavaType::Choice(_) => format!("return {result}.values()[{call}];"),
        java => format!(
            "long[] words = {call}; WordReader in = new WordReader(words); return {};",
            reading(java)
        ),
    };
    let raw_parameters = joined(native.parameters, ", ", |(name, it)| {
        let raw = if it.is_converted() { it.raw.0.to_owned() } else { type_name(it.java) };
        format!("{raw} {}", camel_case(name))
    });
    format!(
        "{doc}public static {head} {{ {body} }}\n\nprivate static native {} {}({raw_parameters});",
        native.result.raw.0,
        native.raw_name()
    )
}

fn natives_source() -> String {
    let module = |(name, natives): &(&str, &[Native])| {
        format!("// {name}.rs\n\n{}", joined(*natives, "\n\n", native_source))
    };
    format!(
        r#"{HEAD}
        import java.nio.Buffer;
        import java.util.List;
        import org.jspecify.annotations.Nullable;

        /**
         * The native methods. Objects are named by handles, which the ledger checks. A method that
         * may meet an obstacle returns what {{@link Outcomes}} takes apart.
         */
        @SuppressWarnings({{"EnumOrdinal", "UnnecessaryLambda"}})
        public final class Native {{
          private Native() {{}}

          /** Binds the others, or throws {{@link UnsatisfiedLinkError}} if one does not match. */
          static native void registerNatives();

          /** Called by native code. */
          static RuntimeException failure(int kind, String message, long viewingThread) {{
            return NativeErrors.exceptionFor(kind, message, viewingThread);
          }}

          {}
        }}"#,
        joined(natives::ALL, "\n\n", module)
    )
}

/// The files are formatted after they are generated, which also wraps their comments.
fn unformatted(source: &str) -> String {
    source.chars().filter(|it| !it.is_whitespace() && *it != '*').collect()
}

#[test]
fn the_java_side_is_up_to_date() {
    let crossing = Crossing::all();
    let sources = [
        ("Native", natives_source()),
        ("Codes", codes_source(&crossing)),
        ("Layouts", layouts_source(&crossing)),
    ];
    for (class, source) in sources {
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("{FOLDER}/{class}.java"));
        if std::env::var_os("GENERATE_BRIDGE").is_some() {
            std::fs::write(&file, &source).unwrap();
        }
        let present = std::fs::read_to_string(&file).unwrap();
        let is_current = unformatted(&present) == unformatted(&source);
        assert!(is_current, "{class}.java is stale: run scripts/generate-bridge.");
    }
}
