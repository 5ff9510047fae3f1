//! Works out which files of a [`Crate`] use items that are defined in which others.
//!
//! It follows the paths that the source spells out, through any re-exports. It does not see a call of a method, or a
//! path inside a macro's arguments, unless the file also imports or names the item.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use syn::visit::{self, Visit};
use syn::{ItemMod, ItemUse, UseTree, Visibility};

/// The segments of a path, such as `["crate", "store", "Reader"]`.
type Segments = Vec<String>;

/// The source files of one crate, by the path of each one's module from the crate's root.
pub struct Crate {
    modules: BTreeMap<Segments, Module>,
}

/// What one file declares and names.
#[derive(Default)]
struct Module {
    file: PathBuf,
    /// The modules that it declares, each of which has a file of its own.
    children: Vec<String>,
    /// What each name that it imports or re-exports stands for.
    imports: BTreeMap<String, Segments>,
    /// Every path that it uses. A re-export does not count, since it only passes an item on.
    paths: Vec<Segments>,
}

impl Crate {
    /// Reads the crate whose root is this `lib.rs` or `main.rs`.
    pub fn read(root_file: &Path) -> Self {
        let mut read_so_far = Self { modules: BTreeMap::new() };
        read_so_far.read_module(Vec::new(), root_file, root_file.parent().unwrap());
        read_so_far
    }

    /// Parses `file` and adds it as `module_path`. Then reads each module that it declares from `children_folder`.
    fn read_module(&mut self, module_path: Segments, file: &Path, children_folder: &Path) {
        let syntax = syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap();
        let mut module = Module { file: file.to_owned(), ..Module::default() };
        module.visit_file(&syntax);

        for child in &module.children {
            let folder = children_folder.join(child);
            let mod_file = folder.join("mod.rs");
            let child_file = if mod_file.exists() { mod_file } else { folder.with_extension("rs") };
            self.read_module(joined(&module_path, child), &child_file, &folder);
        }
        self.modules.insert(module_path, module);
    }

    /// Each path that each file uses, as it is written.
    pub fn paths_named(&self) -> Vec<(&Path, String)> {
        let mut named = Vec::new();
        for module in self.modules.values() {
            named.extend(module.paths.iter().map(|path| (module.file.as_path(), path.join("::"))));
        }
        named
    }

    /// For each file, the other files that define something that it uses.
    pub fn uses(&self) -> BTreeMap<PathBuf, BTreeSet<PathBuf>> {
        let mut uses = BTreeMap::new();
        for (module_path, module) in &self.modules {
            let defining_files = module.paths.iter().filter_map(|path| self.defining_file(module_path, path));
            let others = defining_files.filter(|file| *file != module.file);
            uses.insert(module.file.clone(), others.collect());
        }
        uses
    }

    /// The groups of files that use each other in a circle. Each file of a group uses all the others, directly or not.
    pub fn circles(&self) -> BTreeSet<BTreeSet<PathBuf>> {
        let uses = self.uses();
        let reachable: BTreeMap<_, _> = uses.keys().map(|file| (file, reachable_from(file, &uses))).collect();

        let mut circles = BTreeSet::new();
        for (&file, reached) in &reachable {
            let leading_back = reached.iter().filter(|other| reachable[other].contains(file));
            circles.insert(leading_back.cloned().collect());
        }
        // Each file that is in no circle added the empty set.
        circles.remove(&BTreeSet::new());
        circles
    }

    /// The file that defines the item that `path` names in `module_path`. `None` if the path names a whole module.
    ///
    /// An item of another crate counts as defined in the file that imports it, which adds no use of another file.
    fn defining_file(&self, module_path: &[String], path: &[String]) -> Option<PathBuf> {
        let module = self.modules.get(module_path)?;
        let (first, rest) = path.split_first()?;
        match first.as_str() {
            "crate" => self.defining_file(&[], rest),
            "self" => self.defining_file(module_path, rest),
            "super" => self.defining_file(module_path.split_last()?.1, rest),
            _ if module.names_child(first, rest) => self.defining_file(&joined(module_path, first), rest),
            // Follow an import to its target. Any other name is defined in this file, or comes from another crate.
            _ => match module.imports.get(first) {
                Some(target) if module.is_in_this_crate(target) => {
                    self.defining_file(module_path, &[target, rest].concat())
                }
                _ => Some(module.file.clone()),
            },
        }
    }
}

impl Module {
    /// Whether a path that is `name` and then `rest` refers to a child module.
    ///
    /// If the path is just `name`, and the file also imports that name, then it refers to the import. That happens when
    /// a function is re-exported under its own module's name.
    fn names_child(&self, name: &String, rest: &[String]) -> bool {
        let is_re_exported_item = rest.is_empty() && self.imports.contains_key(name);
        self.children.contains(name) && !is_re_exported_item
    }

    fn is_in_this_crate(&self, path: &[String]) -> bool {
        ["crate", "self", "super"].contains(&path[0].as_str()) || self.children.contains(&path[0])
    }
}

impl Visit<'_> for Module {
    /// Records a module that has a file of its own. An inline one is skipped: it holds unit tests, which may use
    /// anything.
    fn visit_item_mod(&mut self, module: &ItemMod) {
        if module.content.is_none() {
            self.children.push(module.ident.to_string());
        }
    }

    /// Records the names that a `use` binds. A private `use` counts as using the items, and a `pub use` does not.
    fn visit_item_use(&mut self, import: &ItemUse) {
        for (name, path) in names_bound_by(&import.tree, &[]) {
            if matches!(import.vis, Visibility::Inherited) {
                self.paths.push(path.clone());
            }
            self.imports.insert(name, path);
        }
    }

    /// Skips visibilities, since the path in `pub(in crate::store)` does not count as using that module.
    fn visit_visibility(&mut self, _: &Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.paths.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }
}

/// Each name that the tree of a `use` binds, with its whole path. `prefix` is the path that leads to the tree.
fn names_bound_by(tree: &UseTree, prefix: &[String]) -> Vec<(String, Segments)> {
    match tree {
        UseTree::Path(step) => names_bound_by(&step.tree, &joined(prefix, &step.ident)),
        UseTree::Group(group) => group.items.iter().flat_map(|item| names_bound_by(item, prefix)).collect(),
        UseTree::Name(name) if name.ident == "self" => vec![(prefix.last().unwrap().clone(), prefix.to_vec())],
        UseTree::Name(name) => vec![(name.ident.to_string(), joined(prefix, &name.ident))],
        UseTree::Rename(renamed) => vec![(renamed.rename.to_string(), joined(prefix, &renamed.ident))],
        UseTree::Glob(_) => vec![("*".to_owned(), joined(prefix, "*"))],
    }
}

fn joined(prefix: &[String], last: impl ToString) -> Segments {
    let mut segments = prefix.to_vec();
    segments.push(last.to_string());
    segments
}

/// The files that `start` uses, directly or not. It is among them only if it is in a circle.
fn reachable_from(start: &Path, uses: &BTreeMap<PathBuf, BTreeSet<PathBuf>>) -> BTreeSet<PathBuf> {
    let mut reached = BTreeSet::new();
    let mut to_visit = vec![start];
    while let Some(file) = to_visit.pop() {
        for used in &uses[file] {
            if reached.insert(used.clone()) {
                to_visit.push(used);
            }
        }
    }
    reached
}
