struct Full;

#[graceful::on_shutdown(phase = "flush")]
async fn flush() -> Result<(), Full> {
    Err(Full)
}

#[graceful::main(drain = "25s", grace = "30s")]
async fn main() {}
