#[graceful::main(drain = "25s", grace = "30s")]
async fn main() -> std::io::Result<()> {
    if graceful::is_stopping() {
        return 1;
    }
    Ok(())
}
