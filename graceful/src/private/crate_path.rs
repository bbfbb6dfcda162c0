//! Spelling `crate::db` as `module_path!` would, in a `const`.

/// A path below the root of the crate that holds some module.
pub struct CratePath {
    root: &'static [u8],
    rest: &'static [u8],
}

impl CratePath {
    /// `rest` is empty, or starts with `::`.
    pub const fn new(module: &'static str, rest: &'static str) -> Self {
        let module = module.as_bytes();
        let mut end = 0;
        while end < module.len() && module[end] != b':' {
            end += 1;
        }
        Self {
            root: module.split_at(end).0,
            rest: rest.as_bytes(),
        }
    }

    pub const fn size(&self) -> usize {
        self.root.len() + self.rest.len()
    }

    pub const fn bytes<const SIZE: usize>(&self) -> [u8; SIZE] {
        let mut bytes = [0; SIZE];
        let (root, rest) = bytes.split_at_mut(self.root.len());
        root.copy_from_slice(self.root);
        rest.copy_from_slice(self.rest);
        bytes
    }

    pub const fn text(bytes: &[u8]) -> &str {
        match str::from_utf8(bytes) {
            Ok(text) => text,
            Err(_) => panic!("a module path is cut only at a colon"),
        }
    }
}
