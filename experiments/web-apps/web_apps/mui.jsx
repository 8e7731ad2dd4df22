import {Autocomplete, Button, Checkbox, FormControlLabel, MenuItem, Radio, RadioGroup, Slider, Stack, Switch, TextField, Typography} from "@mui/material";
import {createRoot} from "react-dom/client";

const values = {name: "Ada", bio: "", role: "Viewer", country: null, skills: [], volume: 30, plan: "Free", digest: false, terms: false};
let saved = {};
window.getState = () => saved;
document.title = "Profile";
const bindValue = key => ({defaultValue: values[key], onChange: event => values[key] = event.target.value});
const bindArgument = key => ({onChange: (_, value) => values[key] = value});

createRoot(document.getElementById("root")).render(
  <Stack spacing={4} sx={{width: 520}}>
    <Typography variant="h4">Profile</Typography>
    <TextField label="Full name" {...bindValue("name")} />
    <TextField label="Biography" multiline minRows={4} {...bindValue("bio")} />
    <TextField label="Role" select {...bindValue("role")}>
      {["Viewer", "Editor", "Owner"].map(role => <MenuItem key={role} value={role}>{role}</MenuItem>)}
    </TextField>
    <Autocomplete options={["Nepal", "Netherlands", "New Zealand", "Norway"]} {...bindArgument("country")}
      renderInput={props => <TextField {...props} label="Country" />} />
    <Autocomplete multiple options={["Go", "Python", "Rust", "SQL"]} {...bindArgument("skills")}
      renderInput={props => <TextField {...props} label="Skills" />} />
    <Typography id="volume">Alert volume</Typography>
    <Slider aria-labelledby="volume" defaultValue={30} step={10} marks {...bindArgument("volume")} />
    <RadioGroup {...bindValue("plan")}>
      {["Free", "Team", "Enterprise"].map(plan => <FormControlLabel key={plan} value={plan} label={plan} control={<Radio />} />)}
    </RadioGroup>
    <FormControlLabel label="Weekly digest" control={<Switch {...bindArgument("digest")} />} />
    <FormControlLabel label="I accept the terms" control={<Checkbox {...bindArgument("terms")} />} />
    <Button variant="contained" onClick={() => saved = {...values}}>Save</Button>
  </Stack>
);
