//! Making, reading, writing and passing memrefs. Each is filled as soon as it exists.

use super::buffer::{Buffer, Extent};
use super::scalars::{Scalar, is_float};
use super::{Generator, Kind, Value, list};

pub type Memref = (String, Buffer);

fn value((name, buffer): Memref) -> Value {
    Value { name, kind: Kind::Memref(buffer) }
}

impl Generator {
    pub(super) fn memory(&mut self) {
        let mut memref = self.some_memref();
        if memref.1.is_exact && !self.one_in(4) {
            for _ in 0..self.rng.usize(1..4) {
                memref = self.view_of(&memref);
            }
            self.offer(&[value(memref.clone())]);
        }
        let (name, buffer) = &memref;
        for _ in 0..self.rng.usize(1..4) {
            match self.rng.u32(..7) {
                0 if buffer.is_exact => self.copy(&memref),
                1 if buffer.is_exact => self.metadata(&memref),
                2..=4 => {
                    let (stored, cell) = (self.operand(buffer.element), self.cell(&memref));
                    emit!(self, "memref.store {stored}, {name}[{cell}] : {buffer}");
                }
                _ => {
                    let loaded = define!(self, "memref.load {name}[{}] : {buffer}", self.cell(&memref));
                    self.offer(&[Value::scalar(&loaded, buffer.element)]);
                }
            }
        }
    }

    fn memrefs(&self, among: usize) -> Vec<Memref> {
        let memref = |value: &Value| match &value.kind {
            Kind::Memref(buffer) => Some((value.name.clone(), buffer.clone())),
            Kind::Scalar(_) => None,
        };
        self.scope.values.iter().take(among).filter_map(memref).collect()
    }

    fn some_memref(&mut self) -> Memref {
        let memrefs = self.memrefs(usize::MAX);
        if !memrefs.is_empty() && !self.one_in(4) {
            return self.pick(&memrefs);
        }
        let (element, rank) = (self.any_type(), self.pick(&[0, 1, 1, 2, 2, 2, 3]));
        let sizes = (0..rank).map(|_| self.extent(1..5)).collect();
        let buffer = Buffer::contiguous(element, sizes);
        let memref = match self.rng.u32(..8) {
            0 => self.global(&buffer),
            1 => self.reallocated(element),
            2 => self.bytes_as(buffer),
            3 => self.reinterpreted(buffer),
            _ => self.filled(buffer),
        };
        self.offer(&[value(memref.clone())]);
        memref
    }

    pub(super) fn extent(&mut self, range: std::ops::Range<i64>) -> Extent {
        Extent { value: self.rng.i64(range), is_static: !self.one_in(3) }
    }

    pub(super) fn dynamic_sizes(&mut self, buffer: &Buffer) -> String {
        list(buffer.sizes.iter().filter(|size| !size.is_static).map(|size| self.given("index", size.value)))
    }

    fn allocate(&mut self, buffer: Buffer) -> Memref {
        let (op, sizes) = (self.pick(&["alloc", "alloca"]), self.dynamic_sizes(&buffer));
        let alignment = self.pick(&["", "", "{alignment = 64}"]);
        let memref = (define!(self, "memref.{op}({sizes}) {alignment} : {buffer}"), buffer);
        if op == "alloc" {
            self.scope.allocations.push(value(memref.clone()));
        }
        memref
    }

    pub(super) fn filled(&mut self, buffer: Buffer) -> Memref {
        let memref = self.allocate(buffer);
        self.fill(&memref);
        memref
    }

    /// Bytes that may be viewed as any type.
    pub(super) fn aligned_bytes(&mut self, length: i64) -> Memref {
        let buffer = Buffer::contiguous("i8", vec![self.extent(length..length + 1)]);
        let name = define!(self, "memref.alloc({}) {{alignment = 8}} : {buffer}", self.dynamic_sizes(&buffer));
        self.scope.allocations.push(value((name.clone(), buffer.clone())));
        (name, buffer)
    }

    fn size(&mut self, (name, buffer): &Memref, axis: usize) -> String {
        define!(self, "memref.dim {name}, {} : {buffer}", self.given("index", axis as i64))
    }

    /// Opens a loop for each axis, and gives their counters.
    fn open_loops(&mut self, memref: &Memref) -> Vec<String> {
        let [zero, one] = [0, 1].map(|value| self.int("index", value));
        let open = |axis| {
            let (size, counter) = (self.size(memref, axis), self.name());
            emit!(self, "scf.for {counter} = {zero} to {size} step {one} {{");
            counter
        };
        (0..memref.1.sizes.len()).map(open).collect()
    }

    pub(super) fn fill(&mut self, memref: &Memref) {
        let (name, buffer @ Buffer { element, .. }) = memref;
        let [mut number, factor] = [(); 2].map(|()| self.rng.i64(-99..99) | 1).map(|value| self.int("index", value));
        let counters = self.open_loops(memref);
        for counter in &counters {
            let sum = define!(self, "arith.addi {number}, {counter} : index");
            number = define!(self, "arith.muli {sum}, {factor} : index");
        }
        if is_float(element) {
            let integer = define!(self, "arith.index_cast {number} : index to i64");
            number = define!(self, "arith.sitofp {integer} : i64 to {element}");
        } else if *element != "index" {
            number = define!(self, "arith.index_cast {number} : index to {element}");
        }
        emit!(self, "memref.store {number}, {name}[{}] : {buffer}\n{}", list(&counters), "}".repeat(counters.len()));
    }

    pub(super) fn observe_memref(&mut self, name: &str, buffer: &Buffer) {
        let counters = self.open_loops(&(name.into(), buffer.clone()));
        let element = define!(self, "memref.load {name}[{}] : {buffer}", list(&counters));
        self.observe(&element, buffer.element);
        emit!(self, "{}", "}".repeat(counters.len()));
    }

    fn cell(&mut self, memref: &Memref) -> String {
        let buffer = &memref.1;
        list(buffer.sizes.iter().enumerate().map(|(axis, size)| {
            if buffer.is_exact || size.is_static {
                return self.given_in("index", 0..size.value);
            }
            define!(self, "arith.remui {}, {} : index", self.operand("index"), self.size(memref, axis))
        }))
    }

    fn global(&mut self, model: &Buffer) -> Memref {
        let sizes = model.sizes.iter().map(|size| Extent::fixed(size.value)).collect();
        let (buffer, symbol) = (Buffer::contiguous(model.element, sizes), self.symbol("g"));
        let data = if self.one_in(4) { self.literal(buffer.element) } else { self.data(buffer.element, &buffer.sizes) };
        let kind = self.pick(&["", "\"private\"", "\"private\" constant"]);
        self.symbols += &format!("memref.global {kind} {symbol} : {buffer} = dense<{data}>\n");
        let name = define!(self, "memref.get_global {symbol} : {buffer}");
        if !kind.ends_with("constant") {
            return (name, buffer);
        }
        let copy = self.allocate(model.clone());
        emit!(self, "memref.copy {name}, {} : {buffer} to {model}", copy.0);
        copy
    }

    fn data(&mut self, element: Scalar, sizes: &[Extent]) -> String {
        let Some((size, inner)) = sizes.split_first() else { return self.literal(element) };
        format!("[{}]", list((0..size.value).map(|_| self.data(element, inner))))
    }

    fn reallocated(&mut self, element: Scalar) -> Memref {
        let [old, new] = [(); 2].map(|()| Buffer::contiguous(element, vec![self.extent(1..7)]));
        let source = (define!(self, "memref.alloc({}) : {old}", self.dynamic_sizes(&old)), old.clone());
        self.fill(&source);
        let size = if new.sizes[0].is_static { String::new() } else { format!("({})", self.dynamic_sizes(&new)) };
        let name = define!(self, "memref.realloc {}{size} : {old} to {new}", source.0);
        let last = self.given("index", old.length().min(new.length()) - 1);
        let kept = define!(self, "memref.load {name}[{last}] : {new}");
        self.observe(&kept, element);
        let memref = (name, new);
        self.fill(&memref);
        self.scope.allocations.push(value(memref.clone()));
        memref
    }

    fn copy(&mut self, memref: &Memref) {
        let sizes = memref.1.sizes.iter().map(|size| self.extent(size.value..size.value + 1)).collect();
        let other = self.filled(Buffer::contiguous(memref.1.element, sizes));
        let (from, to) = if self.rng.bool() { (memref, &other) } else { (&other, memref) };
        emit!(self, "memref.copy {}, {} : {} to {}", from.0, to.0, from.1, to.1);
        self.offer(&[value(other)]);
    }

    fn metadata(&mut self, (name, buffer): &Memref) {
        let rank = buffer.sizes.len();
        let (base, numbers) = (self.name(), (0..=2 * rank).map(|_| self.name()).collect::<Vec<_>>());
        let types = format!("memref<{}>, {}", buffer.element, list(numbers.iter().map(|_| "index")));
        emit!(self, "{base}, {} = memref.extract_strided_metadata {name} : {buffer} -> {types}", list(&numbers));
        // The stride of an axis with one element means nothing.
        let matters = |position: usize| position <= rank || buffer.sizes[position - rank - 1].value > 1;
        for (_, number) in numbers.iter().enumerate().filter(|(position, _)| matters(*position)) {
            self.observe(number, "index");
        }
    }

    /// One or two memrefs of the same type, which may differ in what that leaves open.
    pub(super) fn memrefs_of_one_type(&mut self) -> Vec<Value> {
        let first = self.some_memref();
        if !first.1.is_exact || self.one_in(3) {
            return vec![value(first)];
        }
        let resize = |size: &Extent| if size.is_static { *size } else { Extent { value: self.rng.i64(1..4), ..*size } };
        let sizes = first.1.sizes.iter().map(resize).collect();
        let second = self.filled(Buffer::contiguous(first.1.element, sizes));
        let pair = if first.1.has_layout {
            [first, second].map(|memref| self.without_layout_numbers(&memref))
        } else {
            [first, second]
        };
        let pair = pair.map(value).to_vec();
        self.offer(&pair);
        pair
    }

    pub(super) fn memref_of_type(&mut self, buffer: &Buffer, among: usize) -> String {
        let mut memrefs = self.memrefs(among);
        memrefs.retain(|(_, other)| other.to_string() == buffer.to_string());
        let (a, b) = (self.pick(&memrefs).0, self.pick(&memrefs).0);
        if self.one_in(4) { define!(self, "arith.select {}, {a}, {b} : {buffer}", self.operand("i1")) } else { a }
    }
}
