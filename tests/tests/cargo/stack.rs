//! A future that fits on the stack under tokio fits under `graceful`.
//!
//! Growing the future would take a build for each size, so the stack is grown instead.

use graceful_tests::Project;

use crate::fixture::{FITS, build_release, project, run};

/// In KiB.
const FUTURE: usize = 1024;
/// Frames of a fixed size may differ by this much, but not by a copy of the future.
const STEP: usize = FUTURE / 8;

fn large_futures(name: &str) -> Project {
    let source = format!(
        r#"
        async fn large() {{
            let mut buffer = [0u8; {FUTURE} * 1024];
            std::hint::black_box(&mut buffer);
            tokio::task::yield_now().await;
            std::hint::black_box(&mut buffer);
            println!("finished");
        }}
        #[inline(never)] #[tokio::main]
        async fn tokio_main() {{ large().await }}
        #[inline(never)] #[graceful::main({FITS})]
        async fn graceful_main() {{ large().await }}
        #[inline(never)] #[tokio::main(flavor = "current_thread")]
        async fn tokio_spawn() {{ tokio::spawn(large()).await.unwrap() }}
        #[inline(never)] #[graceful::main({FITS}, flavor = "current_thread")]
        async fn graceful_spawn() {{ graceful::spawn(large()).await.unwrap() }}

        fn main() {{
            let [_, case, stack] = std::env::args().collect::<Vec<_>>().try_into().unwrap();
            let thread = std::thread::Builder::new().stack_size(stack.parse::<usize>().unwrap() * 1024);
            let thread = thread.spawn(move || match case.as_str() {{
                "tokio_main" => tokio_main(),
                "tokio_spawn" => tokio_spawn(),
                "graceful_main" => _ = graceful_main(),
                "graceful_spawn" => _ = graceful_spawn(),
                _ => unreachable!(),
            }});
            thread.unwrap().join().unwrap();
        }}"#
    );
    let project = project(name);
    project
        .package(".", name, "0.1.0", "tokio = '1'")
        .file("src/main.rs", &source);
    project
}

fn assert_no_more_stack_than_tokio(project: &Project, binary: &str) {
    let least_stack = |case: String| {
        let stacks: Vec<_> = (STEP..32 * FUTURE).step_by(STEP).collect();
        let least = stacks.partition_point(|stack| {
            let mut command = project.binary(binary);
            command.args([&case, &stack.to_string()]);
            let exit = run(command);
            let overflowed = exit.stderr.contains("overflowed its stack");
            if !overflowed {
                exit.assert_code(0).assert_lines(&["finished"]);
            }
            overflowed
        });
        stacks[least]
    };
    for case in ["main", "spawn"] {
        let [tokio, ours] = ["tokio", "graceful"].map(|by| least_stack(format!("{by}_{case}")));
        println!("{binary}, {case}: {ours} KiB of stack, against tokio's {tokio}");
        assert!(ours <= tokio, "{case} needs {ours} KiB, not {tokio}");
    }
}

#[test]
fn a_large_future_needs_no_more_stack_in_debug() {
    let project = large_futures("stack-debug");
    project.cargo("build").assert_code(0);
    assert_no_more_stack_than_tokio(&project, "debug/stack-debug");
}

#[test]
#[ignore = "optimises tokio; .ci/run runs it"]
fn a_large_future_needs_no_more_stack_in_release() {
    let project = large_futures("stack-release");
    build_release(&project, "");
    assert_no_more_stack_than_tokio(&project, "release/stack-release");
}
