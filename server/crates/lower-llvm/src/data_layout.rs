//! The syntax of LLVM's data layout strings.

use rustc_hash::FxHashMap;

type Check<T = ()> = Result<T, &'static str>;
/// The address space that each name stands for.
type SpaceNames<'a> = FxHashMap<&'a str, u32>;

/// Says which part of `layout` LLVM rejects, and why.
pub fn check_data_layout(layout: &str) -> Result<(), String> {
    let mut names = SpaceNames::default();
    layout.split('-').filter(|_| !layout.is_empty()).try_for_each(|spec| {
        check_spec(spec, &mut names).map_err(|cause| format!("'{spec}' is not part of an LLVM data layout: {cause}"))
    })
}

fn require(condition: bool, cause: &'static str) -> Check {
    if condition { Ok(()) } else { Err(cause) }
}

/// A decimal number below 2 to the `bits`.
fn parse_number(text: &str, bits: u32) -> Option<u32> {
    text.parse().ok().filter(|number| !text.starts_with('+') && number >> bits == 0)
}

fn parse_address_space(text: &str) -> Check<u32> {
    parse_number(text, 24).ok_or("an address space is a number below 2^24")
}

fn parse_size(text: &str) -> Check<u32> {
    parse_number(text, 24).filter(|&bits| bits > 0).ok_or("a size is from 1 to 2^24 - 1 bits")
}

fn parse_alignment(text: &str) -> Check<u32> {
    let bits = parse_number(text, 16).filter(|&bits| bits >= 8 && bits.is_power_of_two());
    bits.ok_or("an alignment is a power of two from 8 to 32768 bits")
}

fn check_preferred_alignment(abi: u32, preferred: Option<&&str>) -> Check {
    let preferred = preferred.map_or(Ok(abi), |text| parse_alignment(text))?;
    require(preferred >= abi, "the preferred alignment is less than the ABI alignment")
}

fn check_spec<'a>(spec: &'a str, names: &mut SpaceNames<'a>) -> Check {
    let (letter, rest) = spec.split_at_checked(1).unwrap_or_default();
    let fields: Vec<_> = rest.split(':').collect();
    match (letter, &fields[..]) {
        ("n", ["i", spaces @ ..]) if !spaces.is_empty() => spaces
            .iter()
            .try_for_each(|space| require(parse_address_space(space)? != 0, "address space 0 cannot be non-integral")),
        ("n", sizes) => sizes.iter().try_for_each(|size| parse_size(size).map(drop)),
        ("i" | "f" | "v", [size, abi, preferred @ ..]) if preferred.len() <= 1 => {
            let (size, abi) = (parse_size(size)?, parse_alignment(abi)?);
            require(letter != "i" || size != 8 || abi == 8, "i8 must be aligned to 8 bits")?;
            check_preferred_alignment(abi, preferred.first())
        }
        ("a", [size, abi, preferred @ ..]) if preferred.len() <= 1 => {
            require(size.is_empty() || parse_number(size, 16) == Some(0), "the size of an aggregate must be 0")?;
            let abi = if parse_number(abi, 16) == Some(0) { 8 } else { parse_alignment(abi)? };
            check_preferred_alignment(abi, preferred.first())
        }
        ("p", [space, size, abi, optional @ ..]) if optional.len() <= 2 => {
            check_pointer_space(space, names)?;
            let size = parse_size(size)?;
            check_preferred_alignment(parse_alignment(abi)?, optional.first())?;
            let index_size = optional.get(1).map_or(Ok(size), |text| parse_size(text))?;
            require(index_size <= size, "the index size is greater than the pointer size")
        }
        // LLVM ignores this obsolete specification.
        ("s", _) | ("e" | "E", [""]) => Ok(()),
        ("S", _) => parse_alignment(rest).map(drop),
        ("F", _) if let Some(alignment) = rest.strip_prefix(['i', 'n']) => parse_alignment(alignment).map(drop),
        ("P" | "A" | "G", _) => parse_address_space(rest).map(drop),
        ("m", ["", mode]) => require(
            matches!(*mode, "e" | "l" | "o" | "m" | "x" | "w" | "a"),
            "the mangling mode is one of e, l, o, m, x, w and a",
        ),
        _ => Err("expected a form such as those of e-p:32:32-i64:64"),
    }
}

/// Checks the flags, the number and the name of the address space that follow a `p`.
fn check_pointer_space<'a>(text: &'a str, names: &mut SpaceNames<'a>) -> Check {
    let after_flags = text.trim_start_matches(['e', 'u']);
    let (number, name) = after_flags.split_at(after_flags.find('(').unwrap_or(after_flags.len()));
    let space = if number.is_empty() { 0 } else { parse_address_space(number)? };
    require(
        space != 0 || after_flags.len() == text.len(),
        "address space 0 cannot be unstable or have external state",
    )?;
    require(name.is_empty() || names.insert(name, space).is_none(), "the address space's name is already used")?;
    let is_name = |name: &str| !matches!(name, "" | "P" | "G" | "A");
    require(
        name.is_empty() || name.strip_circumfix('(', ')').is_some_and(is_name),
        "the address space's name is invalid",
    )
}
