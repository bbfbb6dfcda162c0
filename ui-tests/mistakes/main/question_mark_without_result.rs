#[graceful::main(drain = "25s", grace = "30s")]
async fn main() {
    std::fs::remove_file("app.lock")?;
}
