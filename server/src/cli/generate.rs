//! `mlir-lens completions`, `man` and `schema`: the files that an installation puts beside the program.

use std::io;

use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;

use super::{Status, output};
use crate::settings::SCHEMA;

pub fn completions(shell: Shell, mut command: Command) -> Result<Status, String> {
    let name = command.get_name().to_owned();
    // Into memory, because the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, name, &mut script);
    // Its Bash script spells a name with a hyphen in two ways, and so completes nothing after a command.
    let script = String::from_utf8_lossy(&script).replace("mlir__subcmd__lens", "mlir__lens");
    output::print(script).map(|()| Status::Success)
}

pub fn man(command: Command) -> Result<Status, String> {
    output::print(man_page(command).map_err(|error| error.to_string())?).map(|()| Status::Success)
}

pub fn schema() -> Result<Status, String> {
    output::print(SCHEMA).map(|()| Status::Success)
}

/// One page with a section for each command, so that there is one file to install.
fn man_page(command: Command) -> io::Result<Vec<u8>> {
    let mut command = command.disable_help_subcommand(true);
    command.build();
    let mut page = Vec::new();
    let program = Man::new(command.clone());
    program.render_title(&mut page)?;
    program.render_name_section(&mut page)?;
    program.render_synopsis_section(&mut page)?;
    program.render_options_section(&mut page)?;
    for subcommand in command.get_subcommands() {
        let (mut sections, part) = (Vec::new(), Man::new(subcommand.clone()));
        part.render_synopsis_section(&mut sections)?;
        part.render_description_section(&mut sections)?;
        part.render_options_section(&mut sections)?;
        page.extend(format!(".SH \"{} COMMAND\"\n", subcommand.get_name().to_uppercase()).bytes());
        for line in String::from_utf8_lossy(&sections).split_inclusive('\n') {
            page.extend(if line.starts_with(".SH") { ".PP\n" } else { line }.bytes());
        }
    }
    program.render_extra_section(&mut page)?;
    Ok(page)
}
