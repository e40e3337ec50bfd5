import { app } from "./app.js";

app.listen(process.env.PORT, "localhost");
