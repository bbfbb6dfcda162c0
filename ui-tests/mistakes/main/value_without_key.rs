#[graceful::main("25s")]
async fn main() {}
