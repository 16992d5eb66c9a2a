//! Has a runner build source, and keeps the latest builds for all cards of this process.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use unibuf_runner::options::{self, Choice};
use unibuf_runner::{Header, Program, Refusal, Request, Source, receive, send};

use super::KernelSettings;
use super::process::Process;

/// Source can keep a compiler busy for ever.
const LONGEST_BUILD: Duration = Duration::from_secs(120);
/// A small module's build takes about 100 KiB.
const KEPT_BUILDS: usize = 64;

type Built = Result<Arc<Program>, Refusal>;
/// The compiler, the source and the template instance.
type Recipe = (Option<String>, Arc<Source>, Option<String>);

/// The most recently used comes last.
static BUILDS: Mutex<VecDeque<(Recipe, Arc<OnceCell<Built>>)>> = Mutex::new(VecDeque::new());

fn ask<T: DeserializeOwned>(request: &Request) -> Result<T, Refusal> {
    let mut process = Process::start()?;
    let mut line = process.line(LONGEST_BUILD, &|| false);
    let answer = send(&mut line, request).and_then(|()| receive(&mut line));
    answer.map_err(|cause| Refusal::Unavailable(format!("its build {}", process.explain(cause))))?
}

pub(super) fn describe_compiler(settings: &KernelSettings) -> Result<String, Refusal> {
    ask(&Request::DescribeCompiler(settings.tools()))
}

/// The user's own headers as they are now. Whatever keeps them from being read, a build reports.
pub(crate) fn headers_of(settings: &KernelSettings, source: &Source) -> Vec<Header> {
    let names_a_place = |choice| matches!(choice, Choice::Include(_) | Choice::IncludeFolder(_));
    let is_own_include = |line: &str| {
        let named = line.split_once('#').and_then(|(_, it)| it.trim().strip_prefix("include"));
        named.is_some_and(|name| !name.trim().starts_with('<') || name.contains("</"))
    };
    let may_have_some = options::read(&source.options).into_iter().any(names_a_place)
        || source.text.lines().any(is_own_include);
    let read = || ask(&Request::ReadHeaders(settings.tools(), source.clone())).ok();
    may_have_some.then(read).flatten().unwrap_or_default()
}

/// `instance` is the C++ for the address of a template instance to add.
pub(crate) fn build(
    settings: &KernelSettings,
    source: &Arc<Source>,
    instance: Option<String>,
) -> Built {
    let slot = slot_for((settings.compiler.clone(), source.clone(), instance.clone()));
    let request = || Request::Build(settings.tools(), Source::clone(source), instance);
    let kept = slot.get_or_try_init(|| match ask(&request()) {
        // What is wrong with the machine may be mended.
        Err(refusal @ Refusal::Unavailable(_)) => Err(refusal),
        built => Ok(built.map(Arc::new)),
    });
    kept?.clone()
}

fn slot_for(recipe: Recipe) -> Arc<OnceCell<Built>> {
    let mut builds = BUILDS.lock();
    let known = builds.iter().position(|(other, _)| *other == recipe);
    let slot = known.and_then(|index| builds.remove(index)).map_or_else(Arc::default, |it| it.1);
    if builds.len() == KEPT_BUILDS {
        builds.pop_front();
    }
    builds.push_back((recipe, slot.clone()));
    slot
}
