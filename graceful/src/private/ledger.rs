//! The compiler's view of every hook's claim on the budget.
//!
//! Hooks run through `inventory`, whose list exists only at run time. But trait impls are visible
//! across modules and crates, so each hook also implements [`Entry`] for [`Ledger`], under its
//! compilation's key and its index there. Hook `i` links to hooks `2i + 1` and `2i + 2`, which
//! makes a shallow tree. A library enters its root under its package's key as well, and `main`
//! probes for the root of each package in the lock file.
//!
//! Two impls under one key would be an error in a correct program. So wherever a key is in doubt
//! the hook is left out, and the check at start-up counts it.

use std::marker::PhantomData;

use crate::Phase;
use crate::budget::Claim;
use crate::registry::Selection;

pub struct Node {
    /// The hook's module path and name, for `only` and `skip`.
    pub path: &'static str,
    pub claim: Claim<'static>,
    pub children: [Link; 2],
}

pub type Link = Option<&'static Node>;

pub struct Ledger;

/// `Marker` is a type of the hook's own, which satisfies the orphan rule.
pub trait Entry<const KEY: u64, const INDEX: u32, Marker> {
    const NODE: &'static Node;
}

/// `Probe::<KEY, INDEX, _>::FOUND` is the entry, whose marker is inferred, or else `None`.
pub struct Probe<const KEY: u64, const INDEX: u32, Marker>(PhantomData<Marker>);

impl<const KEY: u64, const INDEX: u32, Marker> Probe<KEY, INDEX, Marker>
where
    Ledger: Entry<KEY, INDEX, Marker>,
{
    pub const FOUND: Link = Some(<Ledger as Entry<KEY, INDEX, Marker>>::NODE);
}

/// What a probe falls back on when there is no entry.
pub trait Vacant {
    const FOUND: Link = None;
}

impl<const KEY: u64, const INDEX: u32> Vacant for Probe<KEY, INDEX, ()> {}

/// How many hooks below `roots` are selected.
pub const fn count(roots: &[&[Link]], selection: &Selection) -> usize {
    flatten(roots, selection, &mut [])
}

/// The claims of the selected hooks. `COUNT` comes from [`count`].
pub const fn claims<const COUNT: usize>(
    roots: &[&[Link]],
    selection: &Selection,
) -> [Claim<'static>; COUNT] {
    let blank = Claim {
        name: "",
        file: "",
        line: 0,
        phase: Phase::Flush,
        order: 0,
        timeout: None,
    };
    let mut claims = [blank; COUNT];
    flatten(roots, selection, &mut claims);
    claims
}

/// Stores as many claims as there is room for, and counts them all.
const fn flatten(
    mut roots: &[&[Link]],
    selection: &Selection,
    claims: &mut [Claim<'static>],
) -> usize {
    let mut found = 0;
    while let [group, rest @ ..] = roots {
        found = visit(group, selection, claims, found);
        roots = rest;
    }
    found
}

const fn visit(
    mut links: &[Link],
    selection: &Selection,
    claims: &mut [Claim<'static>],
    mut found: usize,
) -> usize {
    while let [link, rest @ ..] = links {
        if let Some(node) = link {
            if selection.includes(node.path) {
                if found < claims.len() {
                    claims[found] = node.claim;
                }
                found += 1;
            }
            found = visit(&node.children, selection, claims, found);
        }
        links = rest;
    }
    found
}
