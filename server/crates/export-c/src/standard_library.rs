//! The functions of C's standard library: their headers, and the types of those that MLIR can declare.

use std::sync::LazyLock;

use mlir_lens_ir::{Op, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Requirement;

const STDLIB: &str = "abort abs aligned_alloc at_quick_exit atexit atof atoi atol atoll bsearch calloc div exit \
    free getenv labs ldiv llabs lldiv malloc mblen mbstowcs mbtowc qsort quick_exit rand \
    realloc srand strtod strtof strtol strtold strtoll strtoul strtoull \
    system wcstombs wctomb";
const STRING: &str = "memchr memcmp memcpy memmove memset strcat strchr strcmp strcoll strcpy strcspn strerror \
    strlen strncat strncmp strncpy strnlen strpbrk strrchr strspn strstr strtok strxfrm";
const STDIO: &str = "clearerr fclose feof ferror fflush fgetc fgetpos fgets fopen fprintf fputc fputs fread freopen \
    fscanf fseek fsetpos ftell fwrite getc getchar perror printf putc putchar puts remove rename rewind scanf \
    setbuf setvbuf snprintf sprintf sscanf tmpfile tmpnam ungetc vfprintf vprintf vsnprintf vsprintf";
/// Functions of their float arguments alone. These and the next also have an `f` and an `l` form.
const PURE_MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 fabs \
    floor fma fmax fmin fmod hypot log log10 log1p log2 nearbyint pow rint round sin sinh sqrt tan tanh trunc";
const OTHER_MATH: &str = "fdim frexp ilogb ldexp lgamma llrint llround logb lrint lround modf nan nextafter nexttoward \
    remainder remquo scalbln scalbn tgamma";
/// Macros, and functions of headers that lowering itself never includes. Only a written call needs to know them.
const ONLY_CALLED: [(&str, &str); 4] = [
    ("assert.h", "assert"),
    (
        "ctype.h",
        "isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit tolower toupper",
    ),
    (
        "math.h",
        "fpclassify isfinite isgreater isgreaterequal isinf isless islessequal islessgreater isnan isnormal isunordered \
         signbit",
    ),
    ("time.h", "clock difftime gmtime localtime mktime strftime time timespec_get"),
];

const HEADERS: &str = "assert complex ctype errno fenv float inttypes limits locale math setjmp signal stdalign stdarg \
    stdatomic stdbool stddef stdint stdio stdlib string sys/types tgmath threads time wchar";

#[derive(Clone, Copy)]
struct Entry {
    header: &'static str,
    /// The name is these two together: `sqrt` and `f`.
    stem: &'static str,
    suffix: &'static str,
    is_pure: bool,
}

static LIBRARY: LazyLock<FxHashMap<String, Entry>> = LazyLock::new(|| {
    let (plain, math): (&[_], &[_]) = (&[""], &["", "f", "l"]);
    let groups = [
        (STDLIB, "stdlib.h", plain),
        (STRING, "string.h", plain),
        (STDIO, "stdio.h", plain),
        (PURE_MATH, "math.h", math),
        (OTHER_MATH, "math.h", math),
    ];
    let mut library = FxHashMap::default();
    for (stems, header, suffixes) in groups {
        for stem in stems.split(' ') {
            let entry =
                |&suffix| (format!("{stem}{suffix}"), Entry { header, stem, suffix, is_pure: stems == PURE_MATH });
            library.extend(suffixes.iter().map(entry));
        }
    }
    library
});

impl Entry {
    /// The float that a math function works in, unless that is `long double`.
    fn float(self) -> Option<Type> {
        (self.suffix != "l").then_some(if self.suffix == "f" { Type::F32 } else { Type::F64 })
    }

    fn get_prototype(self) -> Option<Prototype> {
        use Parameter::{Bytes, Scalar, Size, String};
        let (float, int, long) = (Scalar(self.float()?), Scalar(Type::I32), Scalar(Type::I64));
        let (inputs, result) = match self.stem {
            "abort" => (vec![], None),
            "rand" | "getchar" => (vec![], Some(int)),
            "exit" | "srand" => (vec![int], None),
            "abs" | "putchar" => (vec![int.clone()], Some(int)),
            "labs" | "llabs" => (vec![long.clone()], Some(long)),
            "atoi" | "puts" | "remove" | "system" => (vec![String], Some(int)),
            "atol" | "atoll" => (vec![String], Some(long)),
            "atof" => (vec![String], Some(float)),
            "perror" => (vec![String], None),
            "strlen" => (vec![String], Some(Size)),
            "strnlen" => (vec![String, Size], Some(Size)),
            "strcmp" | "strcoll" | "rename" => (vec![String; 2], Some(int)),
            "strcspn" | "strspn" => (vec![String; 2], Some(Size)),
            "strncmp" => (vec![String, String, Size], Some(int)),
            "memcmp" => (vec![Bytes, Bytes, Size], Some(int)),
            // These return their first argument, which is not a memref to C.
            "strcat" | "strcpy" => (vec![String; 2], None),
            "strncat" | "strncpy" => (vec![String, String, Size], None),
            "memcpy" | "memmove" => (vec![Bytes, Bytes, Size], None),
            "memset" => (vec![Bytes, int, Size], None),
            _ if self.header != "math.h" => return None,
            "frexp" | "modf" | "nan" | "nexttoward" | "remquo" => return None,
            "ilogb" => (vec![float], Some(int)),
            "llrint" | "llround" | "lrint" | "lround" => (vec![float], Some(long)),
            "ldexp" | "scalbn" => (vec![float.clone(), int], Some(float)),
            "scalbln" => (vec![float.clone(), long], Some(float)),
            "atan2" | "copysign" | "fdim" | "fmax" | "fmin" | "fmod" | "hypot" | "nextafter" | "pow" | "remainder" => {
                (vec![float.clone(); 2], Some(float))
            }
            "fma" => (vec![float.clone(); 3], Some(float)),
            _ => (vec![float.clone()], Some(float)),
        };
        let requirement = match self.stem {
            "abs" | "atoi" | "ldexp" | "scalbn" | "srand" => Some(Requirement::Int32),
            "atol" | "labs" | "lrint" | "lround" | "scalbln" => Some(Requirement::Long64),
            _ => None,
        };
        Some(Prototype { inputs, result, requirement })
    }
}

/// The MLIR types that can stand for a parameter or the result of a standard function.
#[derive(Clone)]
pub enum Parameter {
    Scalar(Type),
    /// `size_t`.
    Size,
    /// `char*`.
    String,
    /// `void*`.
    Bytes,
}

pub struct Prototype {
    pub inputs: Vec<Parameter>,
    pub result: Option<Parameter>,
    /// Set where an `int` or a `long` that is narrower than its MLIR type would change the result.
    pub requirement: Option<Requirement>,
}

/// The functions that GCC or Clang has built in, and the functions, variables and types that the headers which lowering
/// includes declare, in any mode of glibc and newlib.
static LIBRARY_NAMES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| include_str!("library_names.txt").lines().collect());

/// Whether a compiler or a header may have its own meaning for `name` at file scope.
pub fn is_library_name(name: &str) -> bool {
    LIBRARY_NAMES.contains(name) || LIBRARY.contains_key(name)
}

/// Whether an `emitc.include` names a header that is not standard, and so may declare anything.
pub fn is_users_header(include: Op<'_>) -> bool {
    let name = include.attrs().text("include");
    let is_of_c = name.strip_suffix(".h").is_some_and(|stem| HEADERS.split(' ').any(|known| known == stem));
    let is_of_cpp = !name.contains(['.', '/']);
    !(include.has("is_standard_include") && (is_of_c || is_of_cpp))
}

/// The standard header that a call of the function or macro `name` needs.
pub fn header_of(name: &str) -> Option<&'static str> {
    let only_called = || ONLY_CALLED.iter().find(|(_, names)| names.split(' ').any(|it| it == name)).map(|it| it.0);
    LIBRARY.get(name).map_or_else(only_called, |entry| Some(entry.header))
}

/// The standard header that declares the function `name`, with its prototype if MLIR's types can express that.
pub fn find_prototype(name: &str) -> Option<(&'static str, Option<Prototype>)> {
    LIBRARY.get(name).map(|entry| (entry.header, entry.get_prototype()))
}

/// The float that `name` takes and gives, if it is a math function without side effects.
pub(crate) fn pure_math_type(name: &str) -> Option<Type> {
    LIBRARY.get(name).filter(|entry| entry.is_pure)?.float()
}
