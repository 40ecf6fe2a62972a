//! The dominator tree of a graph, by Lengauer and Tarjan's method with path compression: O(E log V), no recursion.

/// The nodes that one node dominates, as a range of positions in a walk of the dominator tree.
#[derive(Clone, Copy, Default)]
pub struct Subtree {
    start: usize,
    end: usize,
}

impl Subtree {
    pub fn contains(self, other: Subtree) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

type Nodes = smallvec::SmallVec<usize, 2>;

const NONE: usize = usize::MAX;

/// The subtree of each node, or `None` for one that node 0 does not reach. `successors` has a list for each node.
pub fn dominator_subtrees(successors: &[Nodes]) -> Vec<Option<Subtree>> {
    let search = Search::from_entry(successors);
    let dominators = immediate_dominators(&search);
    // A dominator is met before the nodes that it dominates.
    let mut sizes = vec![1; dominators.len()];
    for node in (1..dominators.len()).rev() {
        sizes[dominators[node]] += sizes[node];
    }
    let (mut starts, mut next_free) = (vec![0; sizes.len()], vec![1; sizes.len()]);
    for node in 1..sizes.len() {
        starts[node] = next_free[dominators[node]];
        next_free[dominators[node]] += sizes[node];
        next_free[node] = starts[node] + 1;
    }
    let subtree = |&node: &usize| starts.get(node).map(|&start| Subtree { start, end: start + sizes[node] });
    search.numbers.iter().map(subtree).collect()
}

/// A depth-first search. Beyond `numbers`, nodes go by the order in which it met them.
struct Search {
    numbers: Vec<usize>,
    parents: Vec<usize>,
    predecessors: Vec<Nodes>,
}

impl Search {
    fn from_entry(successors: &[Nodes]) -> Search {
        let mut search = Search { numbers: vec![NONE; successors.len()], parents: vec![], predecessors: vec![] };
        let mut edges = vec![(0, 0)];
        while let Some((from, node)) = edges.pop() {
            if search.numbers[node] == NONE {
                let number = search.parents.len();
                search.numbers[node] = number;
                search.parents.push(from);
                search.predecessors.push(Nodes::new());
                edges.extend(successors[node].iter().map(|&successor| (number, successor)));
            }
            search.predecessors[search.numbers[node]].push(from);
        }
        search
    }
}

/// The part of the search tree that has been processed.
struct Forest {
    ancestors: Vec<usize>,
    /// The node with the least semidominator on the compressed path above each node.
    best: Vec<usize>,
    semidominators: Vec<usize>,
    path: Vec<usize>,
}

impl Forest {
    fn best_above(&mut self, node: usize) -> usize {
        let mut top = node;
        while self.ancestors[top] != NONE && self.ancestors[self.ancestors[top]] != NONE {
            self.path.push(top);
            top = self.ancestors[top];
        }
        while let Some(below) = self.path.pop() {
            let above = self.ancestors[below];
            if self.semidominators[self.best[above]] < self.semidominators[self.best[below]] {
                self.best[below] = self.best[above];
            }
            self.ancestors[below] = self.ancestors[above];
        }
        self.best[node]
    }
}

fn immediate_dominators(search: &Search) -> Vec<usize> {
    let count = search.parents.len();
    let identity = || (0..count).collect();
    let mut forest =
        Forest { ancestors: vec![NONE; count], best: identity(), semidominators: identity(), path: vec![] };
    let (mut dominators, mut waiting) = (vec![0; count], vec![Nodes::new(); count]);
    for node in (1..count).rev() {
        for &predecessor in &search.predecessors[node] {
            let best = forest.best_above(predecessor);
            forest.semidominators[node] = forest.semidominators[node].min(forest.semidominators[best]);
        }
        let parent = search.parents[node];
        waiting[forest.semidominators[node]].push(node);
        forest.ancestors[node] = parent;
        for settled in std::mem::take(&mut waiting[parent]) {
            let best = forest.best_above(settled);
            dominators[settled] = if forest.semidominators[best] < parent { best } else { parent };
        }
    }
    for node in 1..count {
        if dominators[node] != forest.semidominators[node] {
            dominators[node] = dominators[dominators[node]];
        }
    }
    dominators
}
