//! Valid programs with one token changed: we report an error exactly where `mlir-opt` does.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use fastrand::Rng;
use mlir_lens_dialects_tensor::BUILTIN_REGISTRY;
use rayon::prelude::*;

use crate::support::files;
use crate::support::lens::Lens;
use crate::support::mlir_opt::{MlirOpt, Verdict};
use crate::support::tally::Tally;
use crate::types::compare;

#[derive(clap::Args)]
pub struct Arguments {
    /// Folders of valid .mlir files
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many mutants to try
    #[arg(long, default_value_t = 2000)]
    count: usize,
    /// Also print the rejected mutants that we miss
    #[arg(long)]
    verbose: bool,
}

const BATCH: usize = 250;
/// Of the rejected mutants, those with an unknown op aside.
const LEAST_PERCENT_CAUGHT: usize = 98;

const TYPES: &str = "i1 i8 i16 i32 i64 si32 ui8 index f16 f32 f64";
const NUMBERS: &str = "0 1 2 3 7 -1 256 4294967296 1.5 ?";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Type,
    /// With its sigil.
    Name(char),
    Number,
    Op,
    Keyword,
    Comma,
    Other,
}

struct Program {
    path: PathBuf,
    text: String,
    tokens: Vec<(Kind, Range<usize>)>,
}

struct Mutant {
    text: String,
    description: String,
    /// Whether it has a name in an op's place that no dialect declares, which is a warning by design.
    has_unknown_op: bool,
}

/// How many rejected mutants of a kind there are, and in how many we report an error.
#[derive(Default, Clone, Copy)]
struct Share {
    all: usize,
    caught: usize,
}

pub fn run(arguments: &Arguments) -> Result<Tally> {
    let (lens, mlir_opt) = (Lens::find()?, MlirOpt::find()?);
    let mut programs = vec![];
    for folder in &arguments.folders {
        for path in files::mlir_files(folder)? {
            let text = files::read(&path)? + "\n";
            programs.push(Program { tokens: tokens(&text), path, text });
        }
    }
    let mut random = Rng::with_seed(arguments.seed);
    let attempts = std::iter::repeat_with(|| mutate(&programs[random.usize(..programs.len())], &mut random));
    let mutants: Vec<_> = attempts.take(arguments.count * 100).flatten().take(arguments.count).collect();
    let texts: Vec<_> = mutants.iter().map(|mutant| mutant.text.clone()).collect();
    let batches: Vec<_> =
        texts.par_chunks(BATCH).map(|batch| compare(batch, &lens, &mlir_opt)).collect::<Result<_>>()?;

    let (mut tally, mut accepted, mut warned) = (Tally::default(), 0, 0);
    let [mut known, mut unknown] = [Share::default(); 2];
    for (mutant, (is_accepted, our_error)) in mutants.iter().zip(batches.into_iter().flatten()) {
        let Some(is_accepted) = is_accepted else { continue };
        if is_accepted {
            accepted += 1;
            tally
                .record(&mutant.description, our_error.map(|error| format!("mlir-opt accepts it, but we say {error}")));
            continue;
        }
        let share = if mutant.has_unknown_op { &mut unknown } else { &mut known };
        share.all += 1;
        share.caught += usize::from(our_error.is_some());
        if mutant.has_unknown_op && our_error.is_none() {
            let is_warned = lens.warnings_in_text(&mutant.text)?.iter().any(|it| it.message.contains("is unknown"));
            warned += usize::from(is_warned);
            if arguments.verbose && !is_warned {
                println!("no warning for {}", mutant.description);
            }
        }
        if arguments.verbose
            && our_error.is_none()
            && !mutant.has_unknown_op
            && let Verdict::Rejected(error) = mlir_opt.judge(&mutant.text)?
        {
            println!("missed {}: {error}", mutant.description);
        }
    }
    println!(
        "seed {}: mlir-opt accepts {accepted} mutants. Of those that it rejects, we report an error in",
        arguments.seed
    );
    println!("{:>7} of {:>6} whose ops all exist", known.caught, known.all);
    println!("{:>7} of {:>6} with a misspelt op, and a warning in {warned}", unknown.caught, unknown.all);
    let percent = |count: usize| 100.0 * count as f64 / (known.all + unknown.all) as f64;
    let caught = known.caught + unknown.caught;
    println!("In all {:.1}%, or {:.1}% with the warnings", percent(caught), percent(caught + warned));
    let is_enough = known.caught * 100 >= known.all * LEAST_PERCENT_CAUGHT;
    tally.record("rejected mutants", (!is_enough).then(|| format!("we catch less than {LEAST_PERCENT_CAUGHT}%")));
    Ok(tally)
}

fn is_word_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '$')
}

/// The tokens outside comments. A shape falls into its extents, each `x` and its element.
fn tokens(text: &str) -> Vec<(Kind, Range<usize>)> {
    let (mut found, mut start) = (Vec::<(Kind, Range<usize>)>::new(), 0);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let run = |is_part: fn(char) -> bool| rest[1..].find(|c| !is_part(c)).map_or(rest.len(), |length| length + 1);
        let follows_extent = found.last().is_some_and(|(kind, range)| *kind == Kind::Number && range.end == start);
        let (kind, length) = match first {
            '/' if rest.starts_with("//") => (None, run(|c| c != '\n')),
            '"' => (Some(Kind::Other), rest.len().min(run(|c| c != '"') + 1)),
            '%' | '@' | '^' | '#' | '!' => (Some(Kind::Name(first)), run(is_word_part)),
            '0'..='9' => (Some(Kind::Number), run(|c| c.is_ascii_digit() || c == '.')),
            '?' => (Some(Kind::Number), 1),
            'x' if follows_extent => (Some(Kind::Other), 1),
            'a'..='z' | 'A'..='Z' => (Some(word_kind(&rest[..run(is_word_part)])), run(is_word_part)),
            ',' => (Some(Kind::Comma), 1),
            '-' if rest.starts_with("->") => (Some(Kind::Other), 2),
            _ => ((!first.is_whitespace()).then_some(Kind::Other), first.len_utf8()),
        };
        found.extend(kind.map(|kind| (kind, start..start + length)));
        start += length;
    }
    found
}

fn word_kind(word: &str) -> Kind {
    match word {
        _ if TYPES.split(' ').any(|ty| ty == word) => Kind::Type,
        _ if BUILTIN_REGISTRY.op(word).is_some() || matches!(word, "return" | "call" | "module") => Kind::Op,
        _ => Kind::Keyword,
    }
}

fn misspelt(word: &str, random: &mut Rng) -> String {
    let at = random.usize(1..=word.len());
    match random.bool() && at > 1 {
        true => format!("{}{}", &word[..at - 1], &word[at..]),
        false => format!("{}{}{}", &word[..at], random.lowercase(), &word[at..]),
    }
}

/// `None` where the dice change nothing.
fn mutate(program: &Program, random: &mut Rng) -> Option<Mutant> {
    let Program { path, text, tokens } = program;
    let (kind, range) = random.choice(tokens)?.clone();
    let old = &text[range.clone()];
    let alike: Vec<_> = tokens.iter().filter(|token| token.0 == kind).map(|token| &text[token.1.clone()]).collect();
    let one_of = |random: &mut Rng, words: &str| random.choice(words.split(' ').collect::<Vec<_>>()).map(String::from);
    let new = match (kind, random.u8(..8)) {
        (Kind::Comma, _) | (_, 0) | (Kind::Other, 1) => String::new(),
        (Kind::Other, 3..) => return None,
        (Kind::Type | Kind::Name(_) | Kind::Op | Kind::Keyword, 1) => misspelt(old, random),
        (Kind::Type, _) => one_of(random, TYPES)?,
        (Kind::Number, _) => one_of(random, NUMBERS)?,
        (Kind::Op, 2..=5) => {
            random.choice(BUILTIN_REGISTRY.dialect(BUILTIN_REGISTRY.op(old)?.dialect_name())?.ops())?.name.clone()
        }
        _ => random.choice(alike)?.into(),
    };
    let (before, after) = (&text[..range.start], &text[range.end..]);
    let line = format!("{}«{old}→{new}»{}", before.rsplit('\n').next()?.trim_start(), after.lines().next()?);
    (new != old).then(|| Mutant {
        text: format!("{before}{new}{after}"),
        description: format!("{}:{} `{line}`", path.display(), before.matches('\n').count() + 1),
        has_unknown_op: kind == Kind::Op && !new.is_empty() && word_kind(&new) != Kind::Op,
    })
}
