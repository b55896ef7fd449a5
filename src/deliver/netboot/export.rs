//! The tree as files, for a web server that already exists.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use anyhow::{Context, Result};

use super::BootTree;
use crate::base::findings::bad_input;
use crate::base::output;
use crate::deliver::folder::Turn;
use crate::deliver::installer::Delivery;
use crate::deliver::private;

/// Scripts left from an earlier export would go on installing machines that have left the cluster
/// file.
pub fn check_folder(folder: &Path) -> Result<()> {
    if folder.exists() && !fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(bad_input(
            format!("{} is not an empty folder", folder.display()),
            "remove it, or name a new one",
        ));
    }
    Ok(())
}

pub fn write(tree: &BootTree, folder: &Path) -> Result<()> {
    let mut turn = Turn::wait(folder)?;
    check_folder(folder)?;
    turn.create_folder()?;
    let real = folder.canonicalize()?;
    private::in_folder(&tree.project, output::folder_of(&real), real.file_name());
    let place = |name: &str| {
        let path = folder.join(name);
        output::create_folder(output::folder_of(&path)).map(|()| path)
    };
    let put = |name: &str, bytes: &[u8]| output::write(Some(&place(name)?), bytes);
    for (name, from) in tree.files() {
        let copy = |to: &mut File| File::open(from).and_then(|mut from| io::copy(&mut from, to));
        output::write_with(Some(&place(&name)?), |to| {
            copy(to)
                .map(drop)
                .with_context(|| format!("copying {name}"))
        })?;
    }
    for machine in tree.machines() {
        let (answers, mac) = (
            tree.folder(machine, "export")?,
            machine.mac.as_deref().map_or("", |mac| mac),
        );
        for (name, bytes) in tree.answers(machine, Delivery::Exported)?.0 {
            put(&format!("{answers}/{name}"), &bytes)?;
        }
        // Each as its boot loader spells a MAC.
        for (template, name) in [
            ("install.ipxe", format!("{}.ipxe", mac.replace(':', "-"))),
            ("install.cfg", format!("{mac}.cfg")),
        ] {
            put(
                &format!("machine/{name}"),
                tree.install_script(template, machine, &answers)?.as_bytes(),
            )?;
        }
    }
    ["boot.ipxe", "grub.cfg"]
        .into_iter()
        .try_for_each(|name| put(name, tree.common_script(name)?.as_bytes()))?;
    tree.say_obstacles();
    say_line!(
        "wrote {} nodes to {}. Publish it as {}/ with listings off; so far only you can read it.\n\
         warning: a web server has none of the protections of `serve --listen`\n  \
         - a listed machine is erased EVERY time it boots from the network, so put its disk first in the boot order\n  \
         - secrets stay there for anyone who knows a MAC, so remove the folder when the machines are installed\n  \
         - nothing shows progress, or logs unknown machines",
        tree.by_name.len(),
        folder.display(),
        tree.url
    );
    Ok(())
}
